package dev.bellows.join;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Reason;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * The side of a join that is likely the small one, going by what each side reads. A side without a
 * size, such as an RDD or a JDBC table, counts as the smaller.
 */
record LookupGuess(Join join, Side side, long lookupBytes, long largeBytes) {
  static final Reason JOIN_TYPE = new Reason("this type of join cannot broadcast its smaller side");
  static final Reason UNSIZED = new Reason("neither side has a known size");
  static final Reason BOTH_LARGE = new Reason("neither side is likely to be small");
  static final Reason BROADCAST_OFF = new Reason("broadcasts are switched off");

  /** How many times more the large side must read for the wait to be worth it. */
  private static final int MIN_RATIO = 2;

  static LookupGuess of(Join join) {
    long left = Inputs.knownBytes(join.left());
    long right = Inputs.knownBytes(join.right());
    return left < right
        ? new LookupGuess(join, Side.LEFT, left, right)
        : new LookupGuess(join, Side.RIGHT, right, left);
  }

  Optional<Reason> objection(Context<?> context) {
    if (largeBytes == 0) {
      return Optional.of(UNSIZED);
    }
    if (largeBytes < context.settings().minBytes()) {
      return Optional.of(Reason.BELOW_FLOOR);
    }
    if (!side.canBeBroadcastIn(join)) {
      return Optional.of(JOIN_TYPE);
    }
    BroadcastLimit limit = BroadcastLimit.of(context);
    if (limit.forbidsAll()) {
      return Optional.of(BROADCAST_OFF);
    }
    boolean looksLarge =
        lookupBytes > largeBytes / MIN_RATIO || lookupBytes / MIN_RATIO > limit.inMemory();
    return looksLarge && Trees.nodes(side.of(join)).noneMatch(LookupGuess::shrinks)
        ? Optional.of(BOTH_LARGE)
        : Optional.empty();
  }

  private static boolean shrinks(LogicalPlan operator) {
    return operator instanceof Aggregate
        || operator instanceof GlobalLimit
        || (operator instanceof Filter filter
            && !Expressions.conjuncts(filter.condition()).stream()
                .allMatch(IsNotNull.class::isInstance));
  }
}
