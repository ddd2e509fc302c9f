package dev.bellows.report;

import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.Utils;
import scala.Option;
import scala.util.matching.Regex;

/** Readies users' text for the report: hides what Spark would hide in a plan, and bounds it. */
public record Redaction(Option<Regex> pattern) {
  private static final int MAX_LENGTH = 400;

  static Redaction of(SparkSession session) {
    return new Redaction(session.sessionState().conf().stringRedactionPattern());
  }

  String apply(String text) {
    return StringUtils.abbreviate(Utils.redact(pattern, text), MAX_LENGTH);
  }
}
