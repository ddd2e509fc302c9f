package dev.bellows.report;

import dev.bellows.rewrite.AdviceName;
import java.util.stream.Stream;

/** Looks for one trap in the finished queries of a context. It is called on one thread. */
public interface Trap {
  AdviceName name();

  /** Shown each successful batch query for which this advice is switched on. */
  Stream<Finding> inspect(FinishedQuery query);

  /** Shown each stage that belongs to no query that this trap inspects. */
  default void passOver(Stage stage) {}

  default Stream<Finding> onUnpersist(int rddId) {
    return Stream.empty();
  }

  default Stream<Finding> onApplicationEnd() {
    return Stream.empty();
  }
}
