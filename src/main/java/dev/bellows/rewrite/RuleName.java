package dev.bellows.rewrite;

import java.util.Locale;

/** The public name and group of every rule, as reports and {@code excludedRules} spell them. */
public enum RuleName {
  FoldColumnChain(Group.CHAIN),
  StopFilterExplosion(Group.CHAIN),
  BoundCopyConstraints(Group.CHAIN),
  GroupWindowsByKey(Group.CHAIN),
  PlanProjectionsOneByOne(Group.CHAIN),
  KeepCodeCompilable(Group.CHAIN),
  PushKeyFilterThroughFullJoin(Group.FILTER),
  InferJoinBounds(Group.FILTER),
  FilterByJoinKeys(Group.FILTER),
  SearchBeforeLike(Group.FILTER),
  UnwrapJoinKeyCasts(Group.JOIN),
  RunLookupFirst(Group.JOIN),
  BroadcastMeasuredLookup(Group.JOIN),
  StopUnsafeBroadcast(Group.JOIN),
  StreamLongerSide(Group.JOIN),
  HashMeasuredSide(Group.JOIN),
  SumDecimalsAsLongs(Group.AGGREGATE),
  AggregateEarly(Group.AGGREGATE),
  ShareRepeatedAggregate(Group.AGGREGATE),
  MergeRepeatedTotals(Group.AGGREGATE),
  DropRepeatedKeys(Group.AGGREGATE),
  FitShufflesToInput(Group.SHUFFLE),
  FinishInOneTask(Group.SHUFFLE),
  ClusterPartitionedWrite(Group.WRITE),
  MergeWriteTasks(Group.WRITE),
  SplitLargeFiles(Group.WRITE);

  private enum Group {
    CHAIN,
    FILTER,
    JOIN,
    AGGREGATE,
    SHUFFLE,
    WRITE
  }

  private final Group group;

  RuleName(Group group) {
    this.group = group;
  }

  public String group() {
    return group.name().toLowerCase(Locale.ROOT);
  }

  boolean answersTo(String name) {
    return name().equalsIgnoreCase(name) || group().equalsIgnoreCase(name);
  }
}
