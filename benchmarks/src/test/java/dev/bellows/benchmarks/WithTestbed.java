package dev.bellows.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.bellows.benchmarks.measure.Arm;
import dev.bellows.benchmarks.measure.Testbed;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

/** Gives each test class its own embedded Spark. */
public abstract class WithTestbed {
  protected static Testbed testbed;

  private final ByteArrayOutputStream printed = new ByteArrayOutputStream();
  protected final PrintStream out = new PrintStream(printed, true, UTF_8);

  @BeforeAll
  static void startSpark() {
    testbed = new Testbed();
  }

  @AfterAll
  static void stopSpark() {
    testbed.close();
  }

  protected static Dataset<Row> sql(String query) {
    return testbed.session(Arm.STOCK).sql(query);
  }

  protected String printed() {
    return printed.toString(UTF_8);
  }
}
