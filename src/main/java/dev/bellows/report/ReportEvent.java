package dev.bellows.report;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A line of the event log; docs/report.md describes it. Stored logs name this class, so it can
 * never move. Its fields are untyped, since Spark abandons a whole log over one that does not bind.
 */
@JsonIgnoreProperties(ignoreUnknown = true)
@JsonInclude(JsonInclude.Include.NON_NULL)
public final class ReportEvent implements SparkListenerEvent {
  /** Raised only when a field changes its meaning. Every earlier version must stay readable. */
  private static final int VERSION = 1;

  private static final Logger LOG = LoggerFactory.getLogger(ReportEvent.class);
  private static final ObjectMapper JSON =
      new ObjectMapper()
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .setDefaultSetterInfo(JsonSetter.Value.construct(Nulls.AS_EMPTY, Nulls.SKIP));

  @JsonProperty private JsonNode version = JSON.getNodeFactory().numberNode(VERSION);
  @JsonProperty private @Nullable JsonNode query;
  @JsonProperty private @Nullable JsonNode advice;

  private ReportEvent() {}

  static ReportEvent of(QueryReport query) {
    ReportEvent event = new ReportEvent();
    event.query = JSON.valueToTree(query);
    return event;
  }

  static ReportEvent of(Advice advice) {
    ReportEvent event = new ReportEvent();
    event.advice = JSON.valueToTree(advice);
    return event;
  }

  /** Shows nothing if a later release wrote the event in a form that this one cannot read. */
  public void replayTo(Outlet outlet) {
    if (version.asInt() != VERSION) {
      return;
    }
    try {
      if (query != null && query.isObject()) {
        outlet.show(JSON.convertValue(query, QueryReport.class));
      }
      if (advice != null && advice.isObject()) {
        outlet.show(JSON.convertValue(advice, Advice.class), false);
      }
    } catch (IllegalArgumentException malformed) {
      LOG.warn("Bellows skips an event that it cannot read");
    }
  }
}
