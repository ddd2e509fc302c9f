package dev.bellows.report;

import static java.util.Comparator.comparingLong;

import java.util.Comparator;

/**
 * A trap at one place in the user's code. The components are the fields in event logs: add to them,
 * and never rename or retype one.
 *
 * @param id stays the same when the advice is updated
 * @param costMillis the measured time of the work concerned, over all its runs; not a saving
 */
public record Advice(
    long id,
    String name,
    long queryId,
    long executionId,
    String callSite,
    String subject,
    String reason,
    String evidence,
    String fix,
    long costMillis) {

  public static final Comparator<Advice> COSTLIEST_FIRST =
      comparingLong(Advice::costMillis).reversed();
}
