package dev.bellows.rewrite;

import java.util.Locale;
import java.util.function.Supplier;

/** One line of the report. */
public record Decision(
    RuleName rule, Kind kind, String subject, String reason, Supplier<String> figures) {
  /** The report's {@code outcome}. */
  public enum Kind {
    APPLIED,
    DECLINED,
    FAILED;

    public String text() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public static Decision applied(RuleName rule, Reason reason, String subject, String evidence) {
    return counting(rule, reason, subject, () -> evidence);
  }

  /** A rule that was applied, and whose evidence is counted while the query runs. */
  public static Decision counting(
      RuleName rule, Reason reason, String subject, Supplier<String> counts) {
    return new Decision(rule, Kind.APPLIED, subject, reason.text(), counts);
  }

  public static Decision declined(RuleName rule, Reason reason, String subject, String evidence) {
    return new Decision(rule, Kind.DECLINED, subject, reason.text(), () -> evidence);
  }

  /** Only the class is kept, since an exception's message may quote data. */
  static Decision failed(RuleName rule, Throwable failure) {
    String type = failure.getClass().getName();
    return new Decision(
        rule, Kind.FAILED, "query", "the rule failed and the plan was left as it was", () -> type);
  }

  public String evidence() {
    return figures.get();
  }

  @Override
  public String toString() {
    return "%s %s, %s: %s [%s]".formatted(rule, kind.text(), subject, reason, evidence());
  }

  /** This decision to apply a rule, or in a dry run the news that it would have been applied. */
  public Decision under(Settings settings) {
    return settings.dryRun()
        ? new Decision(rule, Kind.DECLINED, subject, "dry run, otherwise " + reason, figures)
        : this;
  }

  /** Spark plans a query again after each stage, and the rules then repeat themselves. */
  boolean repeats(Decision other) {
    return rule == other.rule && subject.equals(other.subject) && reason.equals(other.reason);
  }
}
