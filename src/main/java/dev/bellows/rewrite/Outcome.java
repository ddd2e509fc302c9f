package dev.bellows.rewrite;

import java.util.function.Supplier;

/**
 * What a rule makes of one node. A subject names the node ("join on id") and evidence gives the
 * figures; neither may hold a data value.
 */
public sealed interface Outcome<P> {
  /** The node is not this rule's business, so there is nothing to report. */
  record Skipped<P>() implements Outcome<P> {}

  record Declined<P>(Reason reason, String subject, String evidence) implements Outcome<P> {}

  /** The replacement is built only when it is used, so that a dry run leaves no trace. */
  record Applied<P>(Supplier<P> replacement, Reason reason, String subject, String evidence)
      implements Outcome<P> {}

  /** A change that is reported elsewhere, such as one made again each time Spark re-plans. */
  record AppliedSilently<P>(Supplier<P> replacement) implements Outcome<P> {}

  static <P> Outcome<P> skipped() {
    return new Skipped<>();
  }

  static <P> Outcome<P> declined(Reason reason, String subject) {
    return declined(reason, subject, "");
  }

  static <P> Outcome<P> declined(Reason reason, String subject, String evidence) {
    return new Declined<>(reason, subject, evidence);
  }

  static <P> Outcome<P> applied(
      Supplier<P> replacement, Reason reason, String subject, String evidence) {
    return new Applied<>(replacement, reason, subject, evidence);
  }

  static <P> Outcome<P> appliedSilently(Supplier<P> replacement) {
    return new AppliedSilently<>(replacement);
  }
}
