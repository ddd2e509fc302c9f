package dev.bellows.pipelines;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.Sessions;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Whole random programs under random settings must give stock Spark's answers. {@code
 * -Dpipelines=10000 -DfirstSeed=100} searches further.
 */
class RandomPipelinesTest {
  private static final int MOST_OPERATIONS = 5;

  static LongStream seeds() {
    long first = Long.getLong("firstSeed", 0);
    return LongStream.range(first, first + Long.getLong("pipelines", 40));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  @Timeout(300)
  void behavesAsOnStock(long seed) {
    Dice dice = new Dice(seed);
    Map<String, String> settings = settings(dice);
    Pipeline pipeline = Pipeline.random(dice, 1 + dice.below(MOST_OPERATIONS));
    Optional<AssertionError> difference = difference(pipeline, settings);
    if (difference.isPresent()) {
      Pipeline smallest = shrunk(pipeline, part -> difference(part, settings).isPresent());
      throw new AssertionError(
          "Seed %s: %s under %s%n%s".formatted(seed, smallest, settings, planOf(smallest)),
          difference(smallest, settings).orElse(difference.get()));
    }
  }

  @Test
  void shrinksToTheOperationAtFault() {
    Pipeline pipeline = Pipeline.random(new Dice(1), 30);
    Pipeline smallest = shrunk(pipeline, part -> part.toString().matches(".*\\bJOIN:.*"));
    assertThat(smallest.toString()).matches("JOIN:\\d+\\(TABLE:\\d+\\(\\), TABLE:\\d+\\(\\)\\)");
  }

  private static Pipeline shrunk(Pipeline pipeline, Predicate<Pipeline> fails) {
    return pipeline
        .smaller()
        .filter(fails)
        .findFirst()
        .map(part -> shrunk(part, fails))
        .orElse(pipeline);
  }

  private static Optional<AssertionError> difference(
      Pipeline pipeline, Map<String, String> settings) {
    try {
      // The promise lets an arithmetic error on a discarded row vanish.
      RuleFixture.of(RuleName.FilterByJoinKeys, settings)
          .onAnyExcusing("DIVIDE_BY_ZERO", pipeline::on);
      return Optional.empty();
    } catch (AssertionError difference) {
      return Optional.of(difference);
    }
  }

  private static String planOf(Pipeline pipeline) {
    try {
      return pipeline.on(Sessions.stock()).queryExecution().optimizedPlan().toString();
    } catch (Exception failure) {
      return failure.toString();
    }
  }

  /** Most programs are interpreted, since compiling takes longer than running them. */
  private static Map<String, String> settings(Dice dice) {
    boolean compiled = dice.below(5) == 0;
    return new TreeMap<>(
        Map.of(
            "spark.sql.ansi.enabled", dice.oneOf("true", "false"),
            "spark.sql.adaptive.enabled", String.valueOf(dice.below(10) > 0),
            "spark.sql.autoBroadcastJoinThreshold",
                dice.oneOf("-1", "200", "2k", RuleFixture.UNSET),
            "spark.sql.shuffle.partitions", dice.below(12) == 0 ? RuleFixture.UNSET : "2",
            "spark.sql.codegen.wholeStage", String.valueOf(compiled),
            "spark.sql.codegen.factoryMode", compiled ? "FALLBACK" : "NO_CODEGEN",
            "spark.bellows.minBytes", dice.oneOf("0", "0", "0", "2k"),
            "spark.bellows.maxBroadcastSize", dice.oneOf("auto", "auto", "auto", "4k")));
  }
}
