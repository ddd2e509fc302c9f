package dev.bellows.join;

import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Tag;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.plans.logical.BROADCAST$;
import org.apache.spark.sql.catalyst.plans.logical.HintInfo;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.JoinHint;
import org.apache.spark.sql.catalyst.plans.logical.JoinStrategyHint;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.execution.dynamicpruning.PartitionPruning$;
import scala.Option;

/** One hand of a join, logical or physical. */
enum Side {
  LEFT,
  RIGHT;

  /** On a logical join whose other side is waiting for this one to be measured. */
  static final Tag<Side> LOOKUP = new Tag<>("lookupSide");

  Side other() {
    return this == LEFT ? RIGHT : LEFT;
  }

  <T extends TreeNode<T>> T of(TreeNode<T> join) {
    return join.children().apply(index());
  }

  <T extends TreeNode<T>> T replacedIn(TreeNode<T> join, T replacement) {
    List<T> children = Scala.list(join.children());
    children.set(index(), replacement);
    return join.withNewChildren(Scala.seq(children));
  }

  boolean canBeBroadcastIn(Join join) {
    return this == LEFT
        ? PartitionPruning$.MODULE$.canBuildBroadcastLeft(join.joinType())
        : PartitionPruning$.MODULE$.canBuildBroadcastRight(join.joinType());
  }

  Optional<JoinStrategyHint> hintIn(Join join) {
    return Scala.optional(this == LEFT ? join.hint().leftHint() : join.hint().rightHint())
        .flatMap(hint -> Scala.optional(hint.strategy()));
  }

  Join broadcastIn(Join join) {
    Option<HintInfo> broadcast = Option.apply(new HintInfo(Option.apply(BROADCAST$.MODULE$)));
    JoinHint hint =
        this == LEFT
            ? new JoinHint(broadcast, Option.empty())
            : new JoinHint(Option.empty(), broadcast);
    Join hinted = new Join(join.left(), join.right(), join.joinType(), join.condition(), hint);
    hinted.copyTagsFrom(join);
    return hinted;
  }

  private int index() {
    return this == LEFT ? 0 : 1;
  }
}
