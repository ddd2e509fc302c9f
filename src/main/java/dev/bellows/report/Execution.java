package dev.bellows.report;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart;

/** What is heard of a SQL execution while it runs. */
final class Execution {
  private static final int MAX_STAGES = 1000;

  private final String description;
  private final String stackTrace;
  private final scala.collection.Map<String, String> sessionSettings;
  private final List<Stage> stages = new ArrayList<>();
  private String clientCallSite = "";
  private boolean streaming;

  Execution(SparkListenerSQLExecutionStart start) {
    this.description = StringUtils.defaultString(start.description());
    this.stackTrace = StringUtils.defaultString(start.details());
    this.sessionSettings = start.modifiedConfigs();
  }

  void noteStageProperties(Properties properties) {
    clientCallSite = properties.getProperty("callSite.short", clientCallSite);
    streaming |= properties.getProperty("sql.streaming.queryId") != null;
  }

  void add(Stage stage) {
    if (stages.size() < MAX_STAGES) {
      stages.add(stage);
    }
  }

  String description() {
    return description;
  }

  List<Stage> stages() {
    return stages;
  }

  /** Whether it is a micro-batch, or runs inside {@code foreachBatch}. */
  boolean isStreaming() {
    return streaming;
  }

  Optional<String> callSite() {
    return CallSites.inShortForm(clientCallSite)
        .or(() -> CallSites.inShortForm(description))
        .or(() -> CallSites.inStackTrace(stackTrace));
  }

  ReportSettings settings(SparkSession session) {
    return ReportSettings.of(sessionSettings, session);
  }
}
