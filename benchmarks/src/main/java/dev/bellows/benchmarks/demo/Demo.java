package dev.bellows.benchmarks.demo;

import dev.bellows.benchmarks.Parameters;
import dev.bellows.benchmarks.UserError;
import dev.bellows.benchmarks.data.SampleData;
import dev.bellows.benchmarks.data.SampleTable;
import dev.bellows.benchmarks.jobs.Job;
import dev.bellows.benchmarks.jobs.MonthlyTotals;
import dev.bellows.benchmarks.measure.Testbed;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Optional;

/** Runs Monthly totals, or the user's own query, without and with Bellows. */
public final class Demo {
  private Demo() {}

  public static void main(String[] args) {
    try {
      run(System.out);
    } catch (Exception e) {
      // Spark throws checked exceptions without declaring them.
      System.err.println(ErrorLine.of(e));
      System.exit(1);
    }
  }

  private static void run(PrintStream out) throws IOException {
    Optional<Path> sql = Parameters.optional("sql").map(Path::of);
    Optional<Path> tables = Parameters.optional("tables").map(Path::of);
    if (sql.isPresent() != tables.isPresent()) {
      throw new UserError("Give both -Dsql=<file> and -Dtables=<folder>, or neither.");
    }
    int rounds = Parameters.wholeNumber("rounds", 1);
    try (Testbed testbed = new Testbed()) {
      Job job =
          sql.isPresent()
              ? UserQuery.load(sql.get(), tables.get(), testbed)
              : monthlyTotals(testbed, out);
      new SideBySide(testbed, out).compare(job, rounds);
    }
  }

  private static Job monthlyTotals(Testbed testbed, PrintStream out) throws IOException {
    new SampleData(Parameters.dataFolder(), Parameters.scale(), out)
        .register(testbed, SampleTable.SALES, SampleTable.CUSTOMERS);
    out.println("Monthly totals: join a year of sales to customers, sum by month and city, write.");
    return new MonthlyTotals();
  }
}
