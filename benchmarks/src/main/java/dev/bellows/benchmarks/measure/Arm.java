package dev.bellows.benchmarks.measure;

import dev.bellows.benchmarks.Parameters;
import dev.bellows.benchmarks.UserError;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** A way to run a job. */
public enum Arm {
  STOCK("Stock Spark", "Comet"),
  BY_HAND("By hand", "By hand on Comet"),
  BELLOWS("Bellows", "Bellows on Comet");

  private final String onSpark;
  private final String onComet;

  Arm(String onSpark, String onComet) {
    this.onSpark = onSpark;
    this.onComet = onComet;
  }

  public String label() {
    return Engine.inUse() == Engine.COMET ? onComet : onSpark;
  }

  /** Those that {@code -Darms} names, or all. */
  public static Arm[] chosen() {
    return Parameters.names("arms")
        .map(names -> names.stream().map(Arm::named).toArray(Arm[]::new))
        .orElseGet(Arm::values);
  }

  private static Arm named(String name) {
    return Arrays.stream(values())
        .filter(arm -> arm.name().replace('_', '-').equalsIgnoreCase(name))
        .findFirst()
        .orElseThrow(
            () ->
                new UserError(
                    "There is no arm '%s'. The arms are stock, by-hand and bellows."
                        .formatted(name)));
  }

  /** The arms in the order of one round. It rotates, so that no arm always runs first. */
  public static List<Arm> inTurn(int round, Arm... arms) {
    return inTurn(round, List.of(arms));
  }

  public static <T> List<T> inTurn(int round, List<T> arms) {
    List<T> order = new ArrayList<>(arms);
    Collections.rotate(order, -round);
    return order;
  }
}
