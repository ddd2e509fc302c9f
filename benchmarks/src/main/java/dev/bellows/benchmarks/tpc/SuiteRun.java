package dev.bellows.benchmarks.tpc;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Maps;
import dev.bellows.benchmarks.Parameters;
import dev.bellows.benchmarks.UserError;
import dev.bellows.benchmarks.measure.Arm;
import dev.bellows.benchmarks.measure.Testbed;
import dev.bellows.benchmarks.tpc.Trial.Contender;
import dev.bellows.rewrite.RuleName;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.apache.commons.math3.stat.StatUtils;

/** Runs each query of a suite on every arm, compares the results and prints the times. */
public final class SuiteRun {
  private SuiteRun() {}

  public static void print(Suite suite) throws IOException {
    List<Contender> contenders = contenders();
    int warmups = Parameters.wholeNumber("warmups", 0);
    int rounds = Parameters.wholeNumber("rounds", 1);
    Map<String, Trial> trials = new LinkedHashMap<>();
    try (Testbed testbed = new Testbed()) {
      suite.register(testbed, Parameters.dataFolder(), Parameters.scale(), System.out);
      System.out.printf(
          "Seconds, and speed over the first: %s; then the rules that applied%n",
          contenders.stream().map(Contender::label).collect(joining(", ")));
      for (String name : Parameters.names("queries").orElse(suite.queries())) {
        Trial trial = Trial.of(suite.query(name), contenders, warmups, rounds, testbed);
        trials.put(name, trial);
        printRow(name, contenders, trial::secondsOf, String.join(", ", trial.applied()));
        trial.faults().forEach(System.out::println);
      }
    }
    printRow("Mean", contenders, arm -> geometricMean(trials.values(), arm), "(geometric)");
    contenders.stream()
        .filter(contender -> !contender.without().isEmpty())
        .forEach(contender -> printCost(contender, trials));
    if (contenders.containsAll(List.of(Trial.STOCK, Trial.BELLOWS))) {
      Path chart = Parameters.dataFolder().resolveSibling(suite.label() + ".svg");
      Chart.write(
          Maps.transformValues(
              trials, trial -> trial.secondsOf(Trial.STOCK) / trial.secondsOf(Trial.BELLOWS)),
          chart);
      System.out.println("The chart is in " + chart);
    }
    List<String> faults = new ArrayList<>();
    trials.forEach(
        (name, trial) -> trial.faults().forEach(fault -> faults.add(name + ": " + fault)));
    if (!faults.isEmpty()) {
      throw new UserError(String.join(System.lineSeparator(), faults));
    }
  }

  private static List<Contender> contenders() {
    List<String> without = Parameters.names("without").orElse(List.of());
    List<Arm> arms = List.of(Arm.chosen());
    List<String> rules = Arrays.stream(RuleName.values()).map(RuleName::name).toList();
    if (!rules.containsAll(without) || !(without.isEmpty() || arms.contains(Arm.BELLOWS))) {
      throw new UserError("-Dwithout needs the arm bellows, and rules from " + rules + ".");
    }
    return Stream.concat(
            arms.stream().map(arm -> new Contender(arm, "")),
            without.stream().map(rule -> new Contender(Arm.BELLOWS, rule)))
        .toList();
  }

  /** What switching one rule off costs on the queries that it changes. */
  private static void printCost(Contender without, Map<String, Trial> trials) {
    Map<String, Trial> changed =
        Maps.filterValues(trials, trial -> trial.applied().contains(without.without()));
    System.out.printf(
        "%s: %.2f times Bellows's time on %s%n",
        without.label(),
        geometricMean(changed.values(), without) / geometricMean(changed.values(), Trial.BELLOWS),
        changed.keySet());
  }

  private static void printRow(
      String name, List<Contender> contenders, ToDoubleFunction<Contender> seconds, String note) {
    double first = seconds.applyAsDouble(contenders.get(0));
    System.out.printf(
        "%-5s %s  %s%n",
        name,
        contenders.stream()
            .map(seconds::applyAsDouble)
            .map(time -> "%7.2f s %5.2fx".formatted(time, first / time))
            .collect(joining(" ")),
        note);
  }

  private static double geometricMean(Collection<Trial> trials, Contender contender) {
    return StatUtils.geometricMean(
        trials.stream().mapToDouble(trial -> trial.secondsOf(contender)).toArray());
  }
}
