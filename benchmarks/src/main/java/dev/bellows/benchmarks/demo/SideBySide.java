package dev.bellows.benchmarks.demo;

import dev.bellows.benchmarks.UserError;
import dev.bellows.benchmarks.jobs.Job;
import dev.bellows.benchmarks.measure.Arm;
import dev.bellows.benchmarks.measure.Run;
import dev.bellows.benchmarks.measure.Testbed;
import java.io.IOException;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.math3.stat.StatUtils;
import org.apache.spark.util.Utils;

/** Times one job without and with Bellows, checks the results and prints the comparison. */
final class SideBySide {
  private static final Arm[] ARMS = {Arm.STOCK, Arm.BELLOWS};

  private final Testbed testbed;
  private final PrintStream out;

  SideBySide(Testbed testbed, PrintStream out) {
    this.testbed = testbed;
    this.out = out;
  }

  void compare(Job job, int rounds) throws IOException {
    runRound(job, 0);
    List<Map<Arm, Run>> timed = new ArrayList<>();
    for (int round = 1; round < rounds; round++) {
      timed.add(runRound(job, round));
    }
    Decisions decisions = new Decisions(testbed.session(Arm.BELLOWS));
    Map<Arm, Run> last = runRound(job, rounds);
    timed.add(last);

    out.printf("%n%-12s %12s %12s %14s%n", "", "Median time", "Shuffled", "Files written");
    last.forEach(
        (arm, run) ->
            out.printf(
                "%-12s %10.2f s %12s %,14d%n",
                arm.label(),
                medianSeconds(timed, arm),
                Utils.bytesToString(run.shuffledBytes()),
                run.files()));
    out.printf("%nWhat Bellows did:%n");
    decisions.describe().forEach(line -> out.println("  " + line));

    requireEqualResults(last);
    out.printf(
        "%nThe results are equal. Bellows ran at %.2f times the speed of stock Spark %s.%n",
        medianSeconds(timed, Arm.STOCK) / medianSeconds(timed, Arm.BELLOWS),
        testbed.session(Arm.STOCK).version());
  }

  /** Round 0 is the warm-up. Stock Spark leads it, so a query's own errors show there. */
  private Map<Arm, Run> runRound(Job job, int round) throws IOException {
    Map<Arm, Run> runs = new EnumMap<>(Arm.class);
    for (Arm arm : Arm.inTurn(round, ARMS)) {
      Run run = testbed.run(job, arm);
      runs.put(arm, run);
      String name = round == 0 ? "Warm-up" : "Round " + round;
      out.printf("  %-9s %-12s %7.2f s%n", name, arm.label(), run.seconds());
    }
    return runs;
  }

  private void requireEqualResults(Map<Arm, Run> runs) {
    Optional<String> difference = testbed.difference(runs.get(Arm.STOCK), runs.get(Arm.BELLOWS));
    if (difference.isPresent()) {
      throw new UserError(
          "The results differ: "
              + difference.get().replaceAll("\\R", " ")
              + ". That is a bug in Bellows, unless the query depends on random values, the clock"
              + " or row order, as LIMIT without ORDER BY does.");
    }
  }

  private static double medianSeconds(List<Map<Arm, Run>> rounds, Arm arm) {
    return StatUtils.percentile(
        rounds.stream().mapToDouble(round -> round.get(arm).seconds()).toArray(), 50);
  }
}
