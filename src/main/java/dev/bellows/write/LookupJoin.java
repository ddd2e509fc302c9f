package dev.bellows.write;

import dev.bellows.catalyst.EquiKey;
import dev.bellows.catalyst.Inputs;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.LeftAnti$;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.sql.catalyst.plans.RightOuter$;
import org.apache.spark.sql.catalyst.plans.logical.BROADCAST$;
import org.apache.spark.sql.catalyst.plans.logical.HintInfo;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.JoinHint;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import scala.Option;

/** A join that Spark runs inside the tasks of one side, by broadcasting the other. */
record LookupJoin(Join join, boolean streamsLeft) {
  /** The sample broadcasts the lookup a second time, which must be cheap beside the write. */
  private static final int MIN_SIZE_RATIO = 16;

  private static final Set<JoinType> LEFT_JOINS =
      Set.of(LeftOuter$.MODULE$, LeftSemi$.MODULE$, LeftAnti$.MODULE$);
  private static final Option<HintInfo> BROADCAST =
      Option.apply(new HintInfo(Option.apply(BROADCAST$.MODULE$)));

  static Optional<LookupJoin> at(LogicalPlan operator) {
    if (!(operator instanceof Join join) || EquiKey.allOf(join).isEmpty()) {
      return Optional.empty();
    }
    return Stream.of(new LookupJoin(join, true), new LookupJoin(join, false))
        .filter(
            lookup ->
                lookup.suitsJoinType()
                    && lookup.suitsHint()
                    && lookup.lookupBytes() <= lookup.streamedBytes())
        .findFirst();
  }

  LogicalPlan streamed() {
    return streamsLeft ? join.left() : join.right();
  }

  /**
   * Hinted, since the sizes of a sample's sides could lead Spark to another plan. A large lookup is
   * left out, and its columns with it.
   */
  LogicalPlan streaming(LogicalPlan rows) {
    if (lookupBytes()
        > Math.min(join.conf().autoBroadcastJoinThreshold(), streamedBytes() / MIN_SIZE_RATIO)) {
      return rows;
    }
    return new Join(
        streamsLeft ? rows : join.left(),
        streamsLeft ? join.right() : rows,
        join.joinType(),
        join.condition(),
        hint());
  }

  private JoinHint hint() {
    return streamsLeft
        ? new JoinHint(Option.empty(), BROADCAST)
        : new JoinHint(BROADCAST, Option.empty());
  }

  private boolean suitsJoinType() {
    JoinType type = join.joinType();
    return type instanceof InnerLike
        || (streamsLeft ? LEFT_JOINS.contains(type) : type.equals(RightOuter$.MODULE$));
  }

  private boolean suitsHint() {
    return !BROADCAST.equals(streamsLeft ? join.hint().leftHint() : join.hint().rightHint());
  }

  private long lookupBytes() {
    return Inputs.bytes(streamsLeft ? join.right() : join.left()).orElse(Long.MAX_VALUE);
  }

  private long streamedBytes() {
    return Inputs.bytes(streamed()).orElse(Long.MAX_VALUE);
  }
}
