package dev.bellows.catalyst;

import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.trees.TreeNode;

/** Copies operators and expressions whose constructors differ by Spark line. */
public final class Copies {
  private Copies() {}

  public static <T extends TreeNode<T>> T with(T node, int position, Object argument) {
    Object[] arguments =
        IntStream.range(0, node.productArity()).mapToObj(node::productElement).toArray();
    arguments[position] = argument;
    return node.makeCopy(arguments);
  }
}
