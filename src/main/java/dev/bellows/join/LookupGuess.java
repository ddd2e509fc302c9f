package dev.bellows.join;

import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.SideSize;
import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Reason;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionOperation;

/** The side of a join that is likely the small one. */
record LookupGuess(Join join, Side side, SideSize lookup, SideSize large) {
  static final Reason JOIN_TYPE = new Reason("this type of join cannot broadcast its smaller side");
  static final Reason UNSIZED = new Reason("neither side has a known size");
  static final Reason BOTH_LARGE = new Reason("neither side is likely to be small");
  static final Reason BROADCAST_OFF = new Reason("broadcasts are switched off");

  /** How many times larger the large side must look for the wait to be worth it. */
  private static final int MIN_RATIO = 2;

  static LookupGuess of(Join join, Context<?> context) {
    SideSize left = context.sizeOf(join.left());
    SideSize right = context.sizeOf(join.right());
    return left.likely() < right.likely() || (left.read() == 0 && right.read() > 0)
        ? new LookupGuess(join, Side.LEFT, left, right)
        : new LookupGuess(join, Side.RIGHT, right, left);
  }

  Optional<Reason> objection(Context<?> context) {
    if (Joins.isHinted(join)) {
      return Optional.of(Joins.HINTED);
    }
    if (large.read() == 0) {
      return Optional.of(UNSIZED);
    }
    if (large.read() < (double) context.settings().minBytes()) {
      return Optional.of(Reason.BELOW_FLOOR);
    }
    BroadcastLimit limit = BroadcastLimit.of(context);
    if (limit.forbidsAll()) {
      return Optional.of(BROADCAST_OFF);
    }
    // An aggregate of any amount of data may have a handful of groups.
    boolean mayFit =
        lookup.likely() <= (double) limit.inMemory()
            || Trees.nodes(side.of(join)).anyMatch(Aggregate.class::isInstance);
    if (!mayFit || lookup.likely() * MIN_RATIO > large.likely()) {
      return Optional.of(BOTH_LARGE);
    }
    return side.canBeBroadcastIn(join) ? Optional.empty() : Optional.of(JOIN_TYPE);
  }

  String evidence() {
    return "the small side reads %s, the large side %s".formatted(lookup.text(), large.text());
  }

  /**
   * The operators that the large side's rows pass through since their last shuffle, were every
   * lookup on the way broadcast.
   */
  List<LogicalPlan> streamedOperators(Context<?> context) {
    return streamed(side.other().of(join), context).toList();
  }

  private static Stream<LogicalPlan> streamed(LogicalPlan plan, Context<?> context) {
    Stream<LogicalPlan> inputs =
        Inputs.planBehind(plan).map(Stream::of).orElseGet(() -> Scala.stream(plan.children()));
    if (plan instanceof Join lower) {
      Side built =
          Side.broadcastBySpark(lower, context.conf()).orElseGet(() -> of(lower, context).side);
      inputs = Stream.of(built.other().of(lower));
    } else if (plan instanceof Aggregate
        || (plan instanceof RepartitionOperation repartition && repartition.shuffle())) {
      inputs = Stream.empty();
    }
    return Stream.concat(Stream.of(plan), inputs.flatMap(input -> streamed(input, context)));
  }
}
