package dev.bellows.write;

import dev.bellows.catalyst.Bytes;
import dev.bellows.catalyst.Executions;
import dev.bellows.rewrite.Decision;
import dev.bellows.rewrite.Journal;
import dev.bellows.rewrite.RuleName;
import java.util.List;
import java.util.Optional;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.QueryPlanningTracker;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.WriteFilesSpec;
import org.apache.spark.sql.execution.datasources.WriteJobDescription;
import org.apache.spark.util.AccumulatorV2;
import org.apache.spark.util.LongAccumulator;

/** Hands Spark's writer a limit of rows for each file that follows the file's size. */
public final class SplitFilesExec extends WriteNode {
  private static final long serialVersionUID = 1;

  private final transient FinalWrite write;
  private final boolean columnar;

  public SplitFilesExec(SparkPlan child, FinalWrite write, boolean columnar) {
    super(child);
    this.write = write;
    this.columnar = columnar;
  }

  @Override
  public RDD<WriterCommitMessage> doExecuteWrite(WriteFilesSpec spec) {
    long target = write.settings().targetFileSize();
    LongAccumulator splits = new ReportedSplits(write, target);
    sparkContext().register(splits);
    SizedWriters writers =
        new SizedWriters(spec.description().outputWriterFactory(), target, columnar, splits);
    return child.executeWrite(
        new WriteFilesSpec(
            new SizedJob(spec.description(), writers),
            spec.committer(),
            spec.concurrentOutputWriterSpecFunc()));
  }

  @Override
  protected List<Object> arguments() {
    return List.of(child, write, columnar);
  }

  @Override
  protected SparkPlan withInputs(List<SparkPlan> inputs) {
    return new SplitFilesExec(inputs.get(0), write, columnar);
  }

  /** Each task has its own copy, and Spark asks it for the limit before every row. */
  private static final class SizedJob extends WriteJobDescription {
    private static final long serialVersionUID = 1;

    private final SizedWriters writers;

    SizedJob(WriteJobDescription job, SizedWriters writers) {
      super(
          job.uuid(),
          job.serializableHadoopConf(),
          writers,
          job.allColumns(),
          job.dataColumns(),
          job.partitionColumns(),
          job.bucketSpec(),
          job.path(),
          job.customPartitionLocations(),
          job.maxRecordsPerFile(),
          job.timeZoneId(),
          job.statsTrackers());
      this.writers = writers;
    }

    @Override
    public long maxRecordsPerFile() {
      return writers.isFileFull() ? 1 : super.maxRecordsPerFile();
    }
  }

  /** Reports the rule when a task has split a file. Tasks get a plain copy of it. */
  private static final class ReportedSplits extends LongAccumulator {
    private static final long serialVersionUID = 1;

    private final transient SparkSession session;
    private final transient Optional<QueryPlanningTracker> query;
    private final transient Decision decision;

    ReportedSplits(FinalWrite write, long target) {
      this.session = write.session();
      this.query = Executions.runningQuery(session);
      this.decision =
          Decision.applied(
              RuleName.SplitLargeFiles,
              SplitLargeFiles.SPLIT,
              write.subject(),
              "the target is " + Bytes.text(target));
    }

    @Override
    public void merge(AccumulatorV2<Long, Long> task) {
      if (isZero() && !task.isZero() && query.isPresent()) {
        // The scheduler's thread calls this, and belongs to no query.
        QueryPlanningTracker.withTracker(
            query.get(),
            () -> {
              Journal.record(session, decision);
              return decision;
            });
      }
      super.merge(task);
    }
  }
}
