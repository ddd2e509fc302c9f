package dev.bellows.integration;

import dev.bellows.testing.Folders;
import dev.bellows.testing.QuickLocalFiles;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import scala.Function1;
import scala.runtime.BoxedUnit;

/** A Spark context of one test's own, with sessions that differ in their extensions. */
final class Application implements AutoCloseable {
  static final String BELLOWS = "dev.bellows.BellowsExtensions";

  /** For a JVM that lives for seconds. */
  static final String QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";

  private final SparkContext context;

  Application() {
    this(Map.of());
  }

  Application(Map<String, String> settings) {
    SparkConf conf =
        new SparkConf()
            .setMaster("local[2]")
            .setAppName("integration")
            .set("spark.ui.enabled", "false")
            .set("spark.driver.host", "127.0.0.1")
            .set("spark.hadoop.fs.file.impl", QuickLocalFiles.class.getName())
            .set("spark.sql.shuffle.partitions", "2")
            // Low enough that stock Spark does not broadcast the large table.
            .set("spark.sql.autoBroadcastJoinThreshold", "30k")
            .set("spark.bellows.minBytes", "0");
    settings.forEach(conf::set);
    context = new SparkContext(conf);
  }

  SparkContext context() {
    return context;
  }

  /** A session with a catalog and caches of its own, and these extensions in this order. */
  SparkSession session(String... extensions) {
    return session(Application.class.getClassLoader(), extensions);
  }

  SparkSession session(ClassLoader loader, String... extensions) {
    SparkSession.Builder builder = builder();
    for (String name : extensions) {
      builder.withExtensions(extension(loader, name));
    }
    return builder.getOrCreate();
  }

  SparkSession.Builder builder() {
    // Otherwise the builder hands back the session that exists.
    SparkSession.clearActiveSession();
    SparkSession.clearDefaultSession();
    return SparkSession.builder()
        .config("spark.sql.warehouse.dir", Folders.fresh("warehouse").toString());
  }

  @SuppressWarnings("unchecked")
  static Function1<SparkSessionExtensions, BoxedUnit> extension(ClassLoader loader, String name) {
    try {
      return (Function1<SparkSessionExtensions, BoxedUnit>)
          loader.loadClass(name).getConstructor().newInstance();
    } catch (ReflectiveOperationException missing) {
      throw new IllegalStateException(missing);
    }
  }

  @Override
  public void close() {
    context.stop();
    SparkSession.clearActiveSession();
    SparkSession.clearDefaultSession();
  }
}
