package dev.bellows.write;

import static dev.bellows.rewrite.Outcome.declined;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.Executions;
import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.command.DataWritingCommand;
import org.apache.spark.sql.execution.command.DataWritingCommandExec;
import org.apache.spark.sql.execution.datasources.V1WriteCommand;

/** A rule for a write to files that is about to run. */
abstract class WriteRewrite extends Rewrite<SparkPlan, DataWritingCommandExec> {
  static final Reason USERS_LAYOUT =
      new Reason("the query sorts, repartitions or limits its rows, or the table has buckets");
  static final Reason NOT_PLANNED =
      new Reason("spark.sql.optimizer.plannedWrite.enabled is off, which hides the write's steps");

  private final Class<? extends WriteNode> addedNode;

  WriteRewrite(RuleName name, Class<? extends WriteNode> addedNode) {
    super(name, DataWritingCommandExec.class);
    this.addedNode = addedNode;
  }

  abstract Outcome<SparkPlan> arrange(FinalWrite write);

  @Override
  protected final Outcome<SparkPlan> rewrite(
      DataWritingCommandExec command, Context<SparkPlan> context) {
    Optional<LogicalPlan> asWritten = runningWrite(context.session());
    if (asWritten.isEmpty() || Trees.<SparkPlan>nodes(command).anyMatch(addedNode::isInstance)) {
      return skipped();
    }
    return FinalWrite.of(command, asWritten.get(), context.session())
        .map(this::arrange)
        .orElseGet(
            () ->
                command.cmd() instanceof V1WriteCommand
                    ? declined(NOT_PLANNED, "write")
                    : skipped());
  }

  /** Empty under {@code explain}. The optimizer has not yet removed any sort from this plan. */
  private static Optional<LogicalPlan> runningWrite(SparkSession session) {
    return Executions.currentId(session)
        .flatMap(Executions::running)
        .map(QueryExecution::analyzed)
        .filter(plan -> Trees.nodes(plan).anyMatch(DataWritingCommand.class::isInstance));
  }
}
