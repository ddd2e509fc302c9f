package dev.bellows.benchmarks.measure;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** A way to run a job. */
public enum Arm {
  STOCK("Stock Spark"),
  BY_HAND("By hand"),
  BELLOWS("Bellows");

  private final String label;

  Arm(String label) {
    this.label = label;
  }

  public String label() {
    return label;
  }

  /** The arms in the order of one round. It rotates, so that no arm always runs first. */
  public static List<Arm> inTurn(int round, Arm... arms) {
    List<Arm> order = new ArrayList<>(List.of(arms));
    Collections.rotate(order, -round);
    return order;
  }
}
