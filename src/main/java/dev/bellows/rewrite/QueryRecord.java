package dev.bellows.rewrite;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The decisions made for one query. */
public final class QueryRecord {
  private static final int MAX_DECISIONS = 100;

  private final long id;
  private final List<Decision> decisions = new ArrayList<>();
  private volatile @Nullable Long executionId;
  private volatile String callSite = "";

  QueryRecord(long id) {
    this.id = id;
  }

  public long id() {
    return id;
  }

  /** The query's id in the SQL tab; empty if it was planned and not run. */
  public Optional<Long> executionId() {
    return Optional.ofNullable(executionId);
  }

  public void ranAs(long executionId) {
    this.executionId = executionId;
  }

  /** The line of the user's code that ran the query; empty if it is not known. */
  public String callSite() {
    return callSite;
  }

  public void ranFrom(String callSite) {
    this.callSite = callSite;
  }

  public synchronized List<Decision> decisions() {
    return List.copyOf(decisions);
  }

  synchronized void add(Decision decision) {
    if (decisions.size() < MAX_DECISIONS && decisions.stream().noneMatch(decision::repeats)) {
      decisions.add(decision);
    }
  }
}
