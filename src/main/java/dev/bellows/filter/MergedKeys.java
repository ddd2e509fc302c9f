package dev.bellows.filter;

import dev.bellows.catalyst.EquiKey;
import dev.bellows.catalyst.SafeExpressions;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.types.StringType;

/** The {@code coalesce(a.k, b.k)} columns by which a full join presents its keys. */
record MergedKeys(Join join, List<EquiKey> keys) {
  static MergedKeys of(Join join) {
    return new MergedKeys(join, EquiKey.allOf(join));
  }

  boolean areAllThatIsReadBy(Expression predicate) {
    return !predicate.references().isEmpty()
        && onLeft(predicate).references().subsetOf(join.left().outputSet())
        && onRight(predicate).references().subsetOf(join.right().outputSet());
  }

  boolean areExactIn(Expression predicate) {
    return Trees.nodes(predicate)
        .filter(node -> keyMergedBy(node).isPresent())
        .allMatch(merged -> SafeExpressions.equalMeansIdentical(merged.dataType()));
  }

  boolean includeTextIn(Expression predicate) {
    return Trees.nodes(predicate)
        .anyMatch(node -> node instanceof Attribute && node.dataType() instanceof StringType);
  }

  /** Only for a predicate that cannot fail. */
  boolean passWhenNull(Expression predicate) {
    Expression onNulls = substitute(predicate, key -> new Literal(null, key.left().dataType()));
    return Boolean.TRUE.equals(onNulls.eval(null));
  }

  Expression onLeft(Expression predicate) {
    return substitute(predicate, EquiKey::left);
  }

  Expression onRight(Expression predicate) {
    return substitute(predicate, EquiKey::right);
  }

  private Expression substitute(Expression predicate, Function<EquiKey, Expression> side) {
    return predicate.transformDown(
        Scala.everywhere(node -> keyMergedBy(node).map(side).orElse(node)));
  }

  /** Only a key that is null where its side is missing will do; {@code nvl(k, 0)} is not. */
  private Optional<EquiKey> keyMergedBy(Expression node) {
    if (!(node instanceof Coalesce) || node.children().size() != 2) {
      return Optional.empty();
    }
    Expression first = node.children().apply(0);
    Expression second = node.children().apply(1);
    return keys.stream()
        .filter(key -> key.is(first, second) || key.is(second, first))
        .filter(EquiKey::comparesColumns)
        .findFirst();
  }
}
