package dev.bellows.benchmarks.tpc;

import com.google.common.collect.Maps;
import dev.bellows.benchmarks.measure.Arm;
import dev.bellows.benchmarks.measure.Run;
import dev.bellows.benchmarks.measure.Testbed;
import dev.bellows.rewrite.Decision;
import dev.bellows.rewrite.Journal;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.math3.stat.descriptive.DescriptiveStatistics;

/**
 * One query run in interleaved rounds.
 *
 * @param seconds the median of each contender that ran
 * @param applied the rules that changed the query
 * @param faults results that differ from stock Spark's, and rules that failed
 */
record Trial(Map<Contender, Double> seconds, List<String> applied, List<String> faults) {
  static final Contender STOCK = new Contender(Arm.STOCK, "");
  static final Contender BELLOWS = new Contender(Arm.BELLOWS, "");

  /** An arm, perhaps with one of Bellows's rules switched off. */
  record Contender(Arm arm, String without) {
    String label() {
      return without.isEmpty() ? arm.label() : "No " + without;
    }
  }

  /** A contender without a rule that the first round did not apply is Bellows, and is not run. */
  static Trial of(Query query, List<Contender> contenders, int warmups, int rounds, Testbed testbed)
      throws IOException {
    Map<Contender, DescriptiveStatistics> times = new HashMap<>();
    Map<Arm, Run> latest = new EnumMap<>(Arm.class);
    long firstQuery = Journal.nextQueryId();
    for (int round = 0; round < warmups + rounds; round++) {
      for (Contender next : Arm.inTurn(round, contenders)) {
        if (next.without.isEmpty()
            || rules(Decision.Kind.APPLIED, firstQuery, testbed).contains(next.without)) {
          testbed.session(Arm.BELLOWS).conf().set("spark.bellows.excludedRules", next.without);
          Run run = testbed.run(query, next.arm);
          latest.put(next.arm, run);
          times
              .computeIfAbsent(next, first -> new DescriptiveStatistics(rounds))
              .addValue(run.seconds());
        }
      }
    }
    List<String> faults = new ArrayList<>();
    if (latest.containsKey(Arm.STOCK) && latest.containsKey(Arm.BELLOWS)) {
      testbed.difference(latest.get(Arm.STOCK), latest.get(Arm.BELLOWS)).ifPresent(faults::add);
    }
    rules(Decision.Kind.FAILED, firstQuery, testbed).forEach(rule -> faults.add(rule + " failed"));
    return new Trial(
        Maps.transformValues(times, lastRounds -> lastRounds.getPercentile(50)),
        rules(Decision.Kind.APPLIED, firstQuery, testbed),
        faults);
  }

  double secondsOf(Contender contender) {
    return seconds.get(seconds.containsKey(contender) ? contender : BELLOWS);
  }

  private static List<String> rules(Decision.Kind outcome, long firstQuery, Testbed testbed) {
    return Journal.of(testbed.session(Arm.BELLOWS)).stream()
        .filter(query -> query.id() > firstQuery)
        .flatMap(query -> query.decisions().stream())
        .filter(decision -> decision.kind() == outcome)
        .map(decision -> decision.rule().name())
        .distinct()
        .toList();
  }
}
