package dev.bellows.report;

import dev.bellows.catalyst.Injections;
import dev.bellows.catalyst.Scala;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSessionExtensions;
import scala.runtime.BoxedUnit;

/** Sets up the report: the SQL functions, and one listener for each Spark context. */
public final class Reports {
  private static final Set<SparkContext> LISTENING = Collections.newSetFromMap(new WeakHashMap<>());

  private Reports() {}

  /**
   * Adds the report to the sessions that have these extensions.
   *
   * @param traps makes the traps of one context
   * @param tab adds the tab to a context's UI, if it has one
   */
  public static void inject(
      SparkSessionExtensions spark,
      Supplier<List<Trap>> traps,
      Function<SparkContext, Optional<Outlet>> tab) {
    ReportFunctions.inject(spark);
    // An extension meets its session only in a rule's builder, so this injects an empty check.
    spark.injectCheckRule(
        session -> {
          SessionReport.open(session);
          listenTo(session.sparkContext(), traps, tab);
          return plan -> BoxedUnit.UNIT;
        });
  }

  /** Whether these extensions have Bellows already, from whichever class loader. */
  public static boolean areIn(SparkSessionExtensions spark) {
    return Injections.haveTableFunction(spark, ReportFunctions.REPORT_NAME);
  }

  private static synchronized void listenTo(
      SparkContext context,
      Supplier<List<Trap>> traps,
      Function<SparkContext, Optional<Outlet>> tab) {
    if (!LISTENING.add(context)) {
      return;
    }
    Counters counters = new Counters();
    Guard guard = new Guard(counters);
    List<Outlet> outlets = new ArrayList<>(List.of(new QueryLog(), counters));
    guard.run("metrics", () -> context.env().metricsSystem().registerSource(counters));
    guard.run("tab", () -> tab.apply(context).ifPresent(outlets::add));
    guard.run(
        "listener",
        () -> {
          Optional<EventLog> eventLog = Scala.optional(context.eventLogger()).map(EventLog::new);
          eventLog.ifPresent(outlets::add);
          var listener = new QueryListener(new Reporter(traps.get(), outlets, guard), guard);
          if (eventLog.isPresent()) {
            context.listenerBus().addToEventLogQueue(listener);
          } else {
            context.addSparkListener(listener);
          }
        });
  }
}
