package dev.bellows.report;

import static java.util.stream.Collectors.joining;

import dev.bellows.rewrite.Decision;
import dev.bellows.rewrite.Journal;
import dev.bellows.rewrite.QueryRecord;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.runtime.BoxedUnit;

/** Logs one line for each finished query on which a rule decided, off the query's thread. */
public final class QueryLog extends SparkListener {
  private static final Logger LOG = LoggerFactory.getLogger(QueryLog.class);
  private static final Set<SparkContext> LISTENING = Collections.newSetFromMap(new WeakHashMap<>());

  private QueryLog() {}

  /** An extension meets its session only in a rule's builder, so this injects an empty check. */
  public static void inject(SparkSessionExtensions extensions) {
    extensions.injectCheckRule(
        session -> {
          listenTo(session.sparkContext());
          return plan -> BoxedUnit.UNIT;
        });
  }

  private static synchronized void listenTo(SparkContext context) {
    if (LISTENING.add(context)) {
      context.addSparkListener(new QueryLog());
    }
  }

  @Override
  public void onOtherEvent(SparkListenerEvent event) {
    if (event instanceof SparkListenerSQLExecutionEnd end && end.qe() != null) {
      Journal.of(end.qe().tracker()).ifPresent(query -> log(query, end.executionId()));
    }
  }

  private static void log(QueryRecord query, long executionId) {
    query.ranAs(executionId);
    if (LOG.isInfoEnabled()) {
      String decisions = query.decisions().stream().map(QueryLog::text).collect(joining("; "));
      // A column name may hold a line break.
      LOG.info("Bellows, execution {}: {}", executionId, StringUtils.normalizeSpace(decisions));
    }
  }

  private static String text(Decision decision) {
    return "%s %s (%s): %s%s"
        .formatted(
            decision.rule(),
            decision.kind().text(),
            decision.subject(),
            decision.reason(),
            decision.evidence().isEmpty() ? "" : " [" + decision.evidence() + "]");
  }
}
