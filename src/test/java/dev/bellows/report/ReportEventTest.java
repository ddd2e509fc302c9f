package dev.bellows.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.util.JsonProtocol;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReportEventTest {
  private final List<Object> shown = new ArrayList<>();

  @Test
  void survivesSparksEventLog() {
    QueryReport query =
        new QueryReport(
            1,
            2,
            "é \"q\"\n",
            "a.py:3",
            false,
            4,
            5,
            6,
            Long.MAX_VALUE,
            List.of(new QueryReport.Line("Rule", "applied", "s", "r", "e")),
            List.of(new QueryReport.Shuffle("join on a", 7, 8)));
    Advice advice = new Advice(1, "query-loop", 2, 3, "a.py:4", "s", "r", "e", "f", 5);
    replay(JsonProtocol.sparkEventToJsonString(ReportEvent.of(query)));
    replay(JsonProtocol.sparkEventToJsonString(ReportEvent.of(advice)));
    assertThat(shown).containsExactly(query, advice);
  }

  @Test
  void ignoresUnknownFieldsAndFillsMissingOnes() {
    replayFields(
        "'version':1,'new':[1],'query':{'executionId':7,'new':{},'shuffles':[null,{'new':1}]}");
    assertThat(shown)
        .containsExactly(
            new QueryReport(
                0,
                7,
                "",
                "",
                false,
                0,
                0,
                0,
                0,
                List.of(),
                List.of(new QueryReport.Shuffle("", 0, 0))));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'version':2,'query':{'executionId':7}",
        "'version':{},'query':{}",
        "'version':null,'advice':{}",
        "'version':1,'query':'text','advice':null",
        "'version':1,'query':{'executionId':[]}",
        "'version':1,'somethingElse':{}"
      })
  void skipsWhatItCannotRead(String fields) {
    replayFields(fields);
    assertThat(shown).isEmpty();
  }

  private void replayFields(String fields) {
    replay(("{'Event':'dev.bellows.report.ReportEvent'," + fields + "}").replace('\'', '"'));
  }

  private void replay(String line) {
    ((ReportEvent) JsonProtocol.sparkEventFromJson(line))
        .replayTo(
            new Outlet() {
              @Override
              public void show(QueryReport query) {
                shown.add(query);
              }

              @Override
              public void show(Advice advice, boolean isNew) {
                shown.add(advice);
              }
            });
  }
}
