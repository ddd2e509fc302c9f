package dev.bellows.filter;

import dev.bellows.catalyst.Scala;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.ExistenceJoin;
import org.apache.spark.sql.catalyst.plans.FullOuter$;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.LeftAnti$;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.sql.catalyst.plans.RightOuter$;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.execution.joins.BaseJoinExec;

/** The left or right input of a join, and what its type allows to be removed from it. */
enum Hand {
  LEFT,
  RIGHT;

  Hand other() {
    return this == LEFT ? RIGHT : LEFT;
  }

  <T extends TreeNode<T>> T of(TreeNode<T> join) {
    return join.children().apply(this == LEFT ? 0 : 1);
  }

  <T extends TreeNode<T>> T replacedIn(TreeNode<T> join, T input) {
    return join.withNewChildren(
        Scala.seq(this == LEFT ? List.of(input, RIGHT.of(join)) : List.of(LEFT.of(join), input)));
  }

  List<Expression> keys(BaseJoinExec join) {
    return Scala.list(this == LEFT ? join.leftKeys() : join.rightKeys());
  }

  /** Whether a row of this side that matches nothing leaves no trace in the result. */
  boolean isIdleWithoutMatch(JoinType type) {
    return !type.equals(FullOuter$.MODULE$) && other().suppliesEveryRowOf(type);
  }

  /** Whether each row of the result needs a row of this side. */
  boolean suppliesEveryRowOf(JoinType type) {
    if (type instanceof InnerLike || type.equals(LeftSemi$.MODULE$)) {
      return true;
    }
    return this == RIGHT
        ? type.equals(RightOuter$.MODULE$)
        : type.equals(LeftOuter$.MODULE$)
            || type.equals(LeftAnti$.MODULE$)
            || type instanceof ExistenceJoin;
  }
}
