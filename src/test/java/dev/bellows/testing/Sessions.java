package dev.bellows.testing;

import dev.bellows.BellowsExtensions;
import java.util.function.Consumer;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;

/** One Spark context for all tests, with a stock side and a Bellows side that share no cache. */
public final class Sessions {
  private static final SparkSession STOCK = create(builder("stock"));
  private static final SparkSession BELLOWS =
      create(builder("bellows").withExtensions(new BellowsExtensions()));

  private Sessions() {}

  public static SparkSession stock() {
    return STOCK.newSession();
  }

  public static SparkSession bellows() {
    SparkSession session = BELLOWS.newSession();
    session.conf().set("spark.bellows.minBytes", "0");
    return session;
  }

  /** With one more extension. */
  public static SparkSession bellowsBeside(Consumer<SparkSessionExtensions> other) {
    SparkSession.clearActiveSession();
    return create(
        builder("beside")
            .config("spark.bellows.minBytes", "0")
            .withExtensions(
                extensions -> {
                  other.accept(extensions);
                  return new BellowsExtensions().apply(extensions);
                }));
  }

  private static SparkSession.Builder builder(String side) {
    return SparkSession.builder()
        .master("local[2]")
        .config("spark.ui.enabled", "false")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.hadoop.fs.file.impl", QuickLocalFiles.class.getName())
        .config("spark.sql.shuffle.partitions", "4")
        // Under spark.testing this would differ from production, and keep chains from folding.
        .config("spark.sql.analyzer.singlePassResolver.dualRunWithLegacy", "false")
        .config("spark.sql.warehouse.dir", Folders.fresh(side).toString());
  }

  private static SparkSession create(SparkSession.Builder builder) {
    SparkSession session = builder.getOrCreate();
    SparkSession.clearActiveSession();
    SparkSession.clearDefaultSession();
    return session;
  }
}
