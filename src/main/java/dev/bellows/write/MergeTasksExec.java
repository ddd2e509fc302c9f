package dev.bellows.write;

import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.SparkPlan;

/** Where the rows of neighbouring partitions are joined, if {@link ScheduleWriteExec} says so. */
public final class MergeTasksExec extends WriteNode {
  private static final long serialVersionUID = 1;

  public MergeTasksExec(SparkPlan child) {
    super(child);
  }

  @Override
  public RDD<InternalRow> doExecute() {
    return MergedRdd.over(child.execute());
  }

  @Override
  protected List<Object> arguments() {
    return List.of(child);
  }

  @Override
  protected SparkPlan withInputs(List<SparkPlan> inputs) {
    return new MergeTasksExec(inputs.get(0));
  }
}
