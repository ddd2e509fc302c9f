package dev.bellows.chain;

import dev.bellows.catalyst.SafeExpressions;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.CaseWhen;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Concat;
import org.apache.spark.sql.catalyst.expressions.CreateNamedStruct;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.Like;
import org.apache.spark.sql.catalyst.expressions.Lower;
import org.apache.spark.sql.catalyst.expressions.Multiply;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.RLike;
import org.apache.spark.sql.catalyst.expressions.RegExpReplace;
import org.apache.spark.sql.catalyst.expressions.StringPredicate;
import org.apache.spark.sql.catalyst.expressions.StringTrim;
import org.apache.spark.sql.catalyst.expressions.Subtract;
import org.apache.spark.sql.catalyst.expressions.UpdateFields;
import org.apache.spark.sql.catalyst.expressions.Upper;
import org.apache.spark.sql.catalyst.expressions.WithField;

/**
 * Tells whether columns can be computed ahead of the predicate that reads them. Inlined, as on
 * stock Spark, a column is evaluated only in the branch or for the struct field that needs it. So
 * each part of a column must be unable to fail, or be evaluated for every row anyway.
 */
final class EagerEvaluation {
  private static final List<Class<?>> ALWAYS_EVALUATE_FIRST_CHILD =
      List.of(
          Add.class,
          And.class,
          BinaryComparison.class,
          CaseWhen.class,
          Cast.class,
          Coalesce.class,
          Concat.class,
          If.class,
          In.class,
          Like.class,
          Lower.class,
          Multiply.class,
          Not.class,
          Or.class,
          RLike.class,
          RegExpReplace.class,
          StringPredicate.class,
          StringTrim.class,
          Subtract.class,
          Upper.class);

  /** The path of fields that stands for a value itself. */
  private static final Set<List<String>> WHOLE = Set.of(List.of());

  /** For each column, the paths in it that are evaluated for every row. */
  private final Map<ExprId, Set<List<String>>> demanded = new HashMap<>();

  private EagerEvaluation() {}

  /** The columns come each after those that it reads. */
  static boolean addsNoError(Expression predicate, List<Alias> columns) {
    EagerEvaluation analysis = new EagerEvaluation();
    analysis.isCovered(predicate, WHOLE);
    for (int i = columns.size() - 1; i >= 0; i--) {
      Alias column = columns.get(i);
      if (!analysis.isCovered(
          column.child(), analysis.demanded.getOrDefault(column.exprId(), Set.of()))) {
        return false;
      }
    }
    return true;
  }

  private boolean isCovered(Expression value, Set<List<String>> paths) {
    if (value instanceof Attribute column) {
      demanded.computeIfAbsent(column.exprId(), id -> new HashSet<>()).addAll(paths);
      return true;
    }
    if (value instanceof GetStructField field) {
      String name = field.childSchema().fields()[field.ordinal()].name();
      return isCovered(
          field.child(),
          paths.stream()
              .map(path -> Stream.concat(Stream.of(name), path.stream()).toList())
              .collect(Collectors.toSet()));
    }
    if (paths.contains(List.<String>of())) {
      if (ALWAYS_EVALUATE_FIRST_CHILD.stream().anyMatch(type -> type.isInstance(value))
          && !value.children().isEmpty()) {
        isCovered(value.children().head(), WHOLE);
      }
      return true;
    }
    if (value instanceof UpdateFields edit
        && edit.fieldOps().size() == 1
        && edit.fieldOps().head() instanceof WithField field) {
      Set<List<String>> elsewhere =
          paths.stream()
              .filter(path -> !path.get(0).equalsIgnoreCase(field.name()))
              .collect(Collectors.toSet());
      return isCovered(field.valExpr(), within(field.name(), paths))
          && isCovered(edit.structExpr(), elsewhere);
    }
    if (value instanceof CreateNamedStruct struct) {
      return IntStream.range(0, struct.valExprs().size())
          .allMatch(
              i ->
                  isCovered(
                      struct.valExprs().apply(i),
                      within(struct.names().apply(i).toString(), paths)));
    }
    return SafeExpressions.neverFails(value);
  }

  private static Set<List<String>> within(String field, Set<List<String>> paths) {
    return paths.stream()
        .filter(path -> path.get(0).equals(field))
        .map(path -> path.subList(1, path.size()))
        .collect(Collectors.toSet());
  }

  /** Whether a column or predicate gives a value for every row. */
  static boolean neverFails(Expression value) {
    return new EagerEvaluation()
        .isCovered(value instanceof Alias alias ? alias.child() : value, Set.of());
  }
}
