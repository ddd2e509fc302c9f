package dev.bellows.pipelines;

import java.util.SplittableRandom;

/** Seeded choices. */
final class Dice {
  private final SplittableRandom random;

  Dice(long seed) {
    random = new SplittableRandom(seed);
  }

  int below(int bound) {
    return random.nextInt(bound);
  }

  String oneOf(String... choices) {
    return choices[below(choices.length)];
  }
}
