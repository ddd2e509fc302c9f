package dev.bellows.report;

/**
 * One sighting of a trap. No text may hold a data value.
 *
 * @param millis the measured time that this sighting adds to the cost of its place
 */
public record Finding(
    QueryOrigin origin, String subject, String reason, String evidence, String fix, long millis) {}
