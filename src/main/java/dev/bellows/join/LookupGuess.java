package dev.bellows.join;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Reason;
import java.util.Optional;
import java.util.OptionalLong;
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
record LookupGuess(Join join, Side side, OptionalLong lookupBytes, OptionalLong largeBytes) {
  static final Reason JOIN_TYPE = new Reason("this type of join cannot broadcast its smaller side");
  static final Reason UNSIZED = new Reason("neither side has a known size");
  static final Reason BOTH_LARGE = new Reason("neither side is likely to be small");
  static final Reason BROADCAST_OFF = new Reason("broadcasts are switched off");

  /** How many times more the large side must read for the wait to be worth it. */
  private static final int MIN_RATIO = 2;

  static LookupGuess of(Join join) {
    OptionalLong left = Inputs.bytes(join.left());
    OptionalLong right = Inputs.bytes(join.right());
    return left.orElse(-1) < right.orElse(-1)
        ? new LookupGuess(join, Side.LEFT, left, right)
        : new LookupGuess(join, Side.RIGHT, right, left);
  }

  Optional<Reason> objection(Context<?> context) {
    if (largeBytes.isEmpty()) {
      return Optional.of(UNSIZED);
    }
    if (largeBytes.getAsLong() < context.settings().minBytes()) {
      return Optional.of(Reason.BELOW_FLOOR);
    }
    if (!side.canBeBroadcastIn(join)) {
      return Optional.of(JOIN_TYPE);
    }
    BroadcastLimit limit = BroadcastLimit.of(context);
    if (limit.forbidsAll()) {
      return Optional.of(BROADCAST_OFF);
    }
    long bytes = lookupBytes.orElse(0);
    boolean looksLarge =
        bytes > largeBytes.getAsLong() / MIN_RATIO || bytes / MIN_RATIO > limit.inMemory();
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
