package dev.bellows.catalyst;

import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;

/** A note on a plan node. Spark carries it over to the node's copies, and never prints it. */
public final class Tag<T> {
  private final TreeNodeTag<T> tag;

  public Tag(String name) {
    this.tag = new TreeNodeTag<>("bellows." + name);
  }

  public Optional<T> of(TreeNode<?> node) {
    return Scala.optional(node.getTagValue(tag));
  }

  public <N extends TreeNode<?>> N set(N node, T value) {
    node.setTagValue(tag, value);
    return node;
  }

  /** The node's note, which is made first if it has none. */
  public T remembered(TreeNode<?> node, Supplier<T> make) {
    T value = of(node).orElseGet(make);
    set(node, value);
    return value;
  }

  public void clear(TreeNode<?> node) {
    node.unsetTagValue(tag);
  }
}
