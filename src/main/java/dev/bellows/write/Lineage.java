package dev.bellows.write;

import dev.bellows.catalyst.Scala;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.Dependency;
import org.apache.spark.NarrowDependency;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.rdd.RDD;

/** Facts about the RDDs that run in the same tasks as a given one. */
final class Lineage {
  private Lineage() {}

  /** Nearest first. It does not recurse, since a loop can make a lineage very long. */
  static Stream<RDD<?>> ofStage(RDD<?> last) {
    List<RDD<?>> found = new ArrayList<>(List.of(last));
    Set<Integer> seen = new HashSet<>();
    for (int i = 0; i < found.size(); i++) {
      for (Dependency<?> input : dependencies(found.get(i))) {
        if (input instanceof NarrowDependency && seen.add(input.rdd().id())) {
          found.add(input.rdd());
        }
      }
    }
    return found.stream();
  }

  static boolean readsShuffle(RDD<?> last) {
    return ofStage(last)
        .flatMap(step -> dependencies(step).stream())
        .anyMatch(ShuffleDependency.class::isInstance);
  }

  static List<Dependency<?>> dependencies(RDD<?> step) {
    return Scala.list(step.dependencies());
  }
}
