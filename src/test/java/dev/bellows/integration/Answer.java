package dev.bellows.integration;

import static java.util.stream.Collectors.joining;

import org.apache.commons.codec.digest.DigestUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** A result's columns and rows, in any order, in a form that JVMs can compare. */
record Answer(String columns, int rows, String digest) {
  static Answer of(Dataset<Row> frame) {
    var rows = frame.collectAsList();
    if (rows.isEmpty()) {
      throw new AssertionError("An empty result proves nothing");
    }
    String text = rows.stream().map(Row::toString).sorted().collect(joining("\n"));
    return new Answer(frame.schema().catalogString(), rows.size(), DigestUtils.sha256Hex(text));
  }
}
