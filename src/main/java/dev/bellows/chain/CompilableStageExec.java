package dev.bellows.chain;

import dev.bellows.catalyst.PhysicalNode;
import dev.bellows.catalyst.Scala;
import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeGenerator;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.WholeStageCodegenExec;
import scala.collection.immutable.Seq;

/**
 * Runs the generated stage beneath it if the JIT will compile that, and otherwise the stage's
 * operators one by one, whose code Spark splits into small methods. The code can be measured only
 * now, since generating it waits for the stage's broadcasts and subqueries.
 */
public final class CompilableStageExec extends PhysicalNode {
  private static final long serialVersionUID = 1;

  private final SparkPlan stage;
  private final boolean surelyTooLarge;

  public CompilableStageExec(SparkPlan stage, boolean surelyTooLarge) {
    this.stage = stage;
    this.surelyTooLarge = surelyTooLarge;
  }

  @Override
  public RDD<InternalRow> doExecute() {
    return stage instanceof WholeStageCodegenExec generated
            && (surelyTooLarge || hasHugeMethod(generated))
        ? generated.child().execute()
        : stage.execute();
  }

  /** Spark caches compiled code, so a stage that passes is not compiled twice. */
  private static boolean hasHugeMethod(WholeStageCodegenExec generated) {
    var code = generated.doCodeGen()._2();
    try {
      return CodeGenerator.compile(code)._2().maxMethodCodeSize()
          > CodeGenerator.DEFAULT_JVM_HUGE_METHOD_LIMIT();
    } catch (Exception handledByTheStageAsOnStock) {
      return false;
    }
  }

  @Override
  protected List<Object> arguments() {
    return List.of(stage, surelyTooLarge);
  }

  @Override
  protected List<SparkPlan> inputs() {
    return List.of(stage);
  }

  @Override
  protected SparkPlan withInputs(List<SparkPlan> inputs) {
    return new CompilableStageExec(inputs.get(0), surelyTooLarge);
  }

  @Override
  public Seq<Attribute> output() {
    return Scala.seq(Scala.list(stage.output()));
  }

  @Override
  public Partitioning outputPartitioning() {
    return stage.outputPartitioning();
  }

  @Override
  public Seq<SortOrder> outputOrdering() {
    return Scala.seq(Scala.list(stage.outputOrdering()));
  }

  /** So that exchanges are reused exactly as without this node. */
  @Override
  public SparkPlan doCanonicalize() {
    return stage.canonicalized();
  }

  @Override
  public String simpleString(int maxFields) {
    return nodeName();
  }
}
