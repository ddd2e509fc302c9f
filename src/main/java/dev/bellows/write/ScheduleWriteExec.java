package dev.bellows.write;

import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.WriteFilesSpec;

/** Decides which tasks a write runs, once its partitions are known. */
public final class ScheduleWriteExec extends WriteNode {
  private static final long serialVersionUID = 1;

  private final transient FinalWrite write;

  public ScheduleWriteExec(SparkPlan child, FinalWrite write) {
    super(child);
    this.write = write;
  }

  @Override
  public RDD<WriterCommitMessage> doExecuteWrite(WriteFilesSpec spec) {
    RDD<WriterCommitMessage> tasks = child.executeWrite(spec);
    // For input without partitions Spark runs one task of its own making.
    return Lineage.ofStage(tasks)
        .filter(MergedRdd.class::isInstance)
        .findFirst()
        .map(rows -> new Schedule(write, child, (MergedRdd) rows).run(tasks))
        .orElse(tasks);
  }

  @Override
  protected List<Object> arguments() {
    return List.of(child, write);
  }

  @Override
  protected SparkPlan withInputs(List<SparkPlan> inputs) {
    return new ScheduleWriteExec(inputs.get(0), write);
  }
}
