package dev.bellows.join;

import static dev.bellows.rewrite.Outcome.applied;
import static dev.bellows.rewrite.Outcome.declined;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.Bytes;
import dev.bellows.catalyst.EquiKey;
import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.RowPlacement;
import dev.bellows.catalyst.Scala;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import scala.Option;

/**
 * Joins on the integers or dates that both keys were cast from.
 *
 * <pre>
 * Join(a, b, cast(a.k as string) = cast(b.k as string))  =>  Join(a, b, a.k = b.k)
 * </pre>
 *
 * Rows are unchanged: the casts are one to one, and their results are still computed where the
 * query uses them. It stops because no cast to an integer or a date is unwrapped.
 */
public final class UnwrapJoinKeyCasts extends Rewrite<LogicalPlan, Join> {
  static final Reason UNWRAPPED =
      new Reason("the keys are compared as the integers or dates that they were cast from");
  static final Reason KEY_REUSED =
      new Reason("a later step on the same cast key can share this join's shuffle");

  public UnwrapJoinKeyCasts() {
    super(RuleName.UnwrapJoinKeyCasts, Join.class);
  }

  @Override
  protected Outcome<LogicalPlan> rewrite(Join join, Context<LogicalPlan> context) {
    Join result = join;
    List<Expression> castKeys = new ArrayList<>();
    for (EquiKey key : EquiKey.allOf(join)) {
      Optional<Join> unwrapped = unwrap(key, result);
      if (unwrapped.isPresent()) {
        result = unwrapped.get();
        castKeys.addAll(List.of(key.left(), key.right()));
      }
    }
    if (castKeys.isEmpty()) {
      return skipped();
    }
    String subject = EquiKey.describe(join);
    OptionalLong bytes = Inputs.bytes(join);
    String evidence = "reads " + Bytes.text(bytes);
    if (bytes.orElse(Long.MAX_VALUE) < context.settings().minBytes()) {
      return declined(Reason.BELOW_FLOOR, subject, evidence);
    }
    if (context.placementMatters() || RowPlacement.matters(join)) {
      return declined(Reason.PLACEMENT_MATTERS, subject);
    }
    if (isClusteredByLater(castKeys, context)) {
      return declined(KEY_REUSED, subject);
    }
    LogicalPlan narrowed =
        result.output().equals(join.output())
            ? result
            : new Project(Scala.seq(Scala.<NamedExpression>list(join.output())), result);
    return applied(() -> narrowed, UNWRAPPED, subject, evidence);
  }

  private static Optional<Join> unwrap(EquiKey key, Join join) {
    return KeySource.of(key.left(), join.left())
        .flatMap(
            left ->
                KeySource.of(key.right(), join.right())
                    .filter(left::pairsWith)
                    .map(right -> comparing(left, right, key, join)))
        .filter(Join::duplicateResolved);
  }

  private static Join comparing(KeySource left, KeySource right, EquiKey key, Join join) {
    DataType leftType = left.column().dataType();
    DataType type = leftType.equals(right.column().dataType()) ? leftType : DataTypes.LongType;
    Expression comparison =
        key.comparing(
            Expressions.cast(left.column(), type), Expressions.cast(right.column(), type));
    List<Expression> conjuncts =
        Expressions.conjuncts(join.condition().get()).stream()
            .map(conjunct -> conjunct.equals(key.conjunct()) ? comparison : conjunct)
            .toList();
    return new Join(
        left.plan(),
        right.plan(),
        join.joinType(),
        Option.apply(Expressions.and(conjuncts)),
        join.hint());
  }

  private static boolean isClusteredByLater(List<Expression> keys, Context<LogicalPlan> context) {
    List<Expression> names = new ArrayList<>(keys);
    for (LogicalPlan ancestor : context.ancestors()) {
      if (clusteringOf(ancestor).stream().anyMatch(value -> isAmong(names, value))) {
        return true;
      }
      if (ancestor instanceof Project project) {
        for (NamedExpression column : Scala.<NamedExpression>list(project.projectList())) {
          if (column instanceof Alias alias && isAmong(names, alias.child())) {
            Attribute name = alias.toAttribute();
            names.add(name);
          }
        }
      }
    }
    return false;
  }

  private static boolean isAmong(List<Expression> values, Expression value) {
    return values.stream().anyMatch(value::semanticEquals);
  }

  private static List<Expression> clusteringOf(LogicalPlan operator) {
    if (operator instanceof Aggregate aggregate) {
      return Scala.list(aggregate.groupingExpressions());
    }
    if (operator instanceof Window window) {
      return Scala.list(window.partitionSpec());
    }
    if (operator instanceof Join join) {
      return EquiKey.allOf(join).stream()
          .flatMap(key -> List.of(key.left(), key.right()).stream())
          .toList();
    }
    return List.of();
  }
}
