package dev.bellows.filter;

import dev.bellows.catalyst.ExpressionNode;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeGenerator;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.util.LongAccumulator;
import org.jspecify.annotations.Nullable;

/**
 * False for a key that the other side of a join does not have. It prints none of that side's keys.
 */
public final class MayMatch extends ExpressionNode {
  private static final long serialVersionUID = 1;

  private final Expression key;
  private final Probe probe;

  public MayMatch(Expression key, Probe probe) {
    this.key = key;
    this.probe = probe;
  }

  /** Each task has a copy, which rests while it drops too few rows to pay for itself. */
  public static final class Probe implements Serializable {
    private static final long serialVersionUID = 1;

    private static final int TRIAL_ROWS = 2048;
    private static final int MIN_DROPPED_IN_TRIAL = TRIAL_ROWS / 4;

    /** Not for good, since rows that are stored in order may match now and not later. */
    private static final int RESTING_ROWS = 64 * TRIAL_ROWS;

    private final KeySet keys;
    private final boolean mayRest;
    private final double share;
    private final LongAccumulator dropped;
    private int tried;
    private int droppedInTrial;
    private int resting;

    Probe(KeySet keys, boolean mayRest, double share, LongAccumulator dropped) {
      this.keys = keys;
      this.mayRest = mayRest;
      this.share = share;
      this.dropped = dropped;
    }

    public boolean rests() {
      if (resting == 0) {
        return false;
      }
      resting--;
      return true;
    }

    public boolean test(@Nullable Object key) {
      return counted(keys.mayContain(key));
    }

    public boolean mayContain(long key) {
      return keys.mayContainNumber(key);
    }

    public boolean counted(boolean kept) {
      dropped.add(kept ? 0 : 1);
      droppedInTrial += kept ? 0 : 1;
      if (++tried == TRIAL_ROWS) {
        resting = mayRest && droppedInTrial < MIN_DROPPED_IN_TRIAL ? RESTING_ROWS : 0;
        tried = 0;
        droppedInTrial = 0;
      }
      return kept;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Probe probe && keys.equals(probe.keys) && mayRest == probe.mayRest;
    }

    @Override
    public int hashCode() {
      return keys.hashCode();
    }
  }

  Expression key() {
    return key;
  }

  /** The part of its rows that the keys' source has kept. */
  double share() {
    return probe.share;
  }

  /** Its count is the rows tested, and its sum those dropped. */
  LongAccumulator dropped() {
    return probe.dropped;
  }

  @Override
  protected List<Object> arguments() {
    return List.of(key, probe);
  }

  @Override
  protected List<Expression> inputs() {
    return List.of(key);
  }

  @Override
  protected Expression withInputs(List<Expression> inputs) {
    return new MayMatch(inputs.get(0), probe);
  }

  @Override
  public DataType dataType() {
    return DataTypes.BooleanType;
  }

  @Override
  public boolean nullable() {
    return false;
  }

  @Override
  public Object eval(InternalRow row) {
    return probe.rests() || probe.test(key.eval(row));
  }

  @Override
  public ExprCode doGenCode(CodegenContext context, ExprCode result) {
    String reference = context.addReferenceObj("probe", probe, Probe.class.getCanonicalName());
    ExprCode value = key.genCode(context);
    String java =
        """
        boolean %1$s = %2$s.rests();
        if (!%1$s) {
          %3$s
          %1$s = %4$s;
        }"""
            .formatted(result.value(), reference, value.code(), test(reference, value));
    return computedBy(java, result);
  }

  private String test(String reference, ExprCode value) {
    DataType type = key.dataType();
    String template = "%1$s.test(%2$s ? null : %3$s)";
    if (CodeGenerator.isPrimitiveType(type)) {
      // A probe that may not rest has to drop every key that the reader may have skipped.
      template =
          probe.mayRest && probe.keys.hasBloomFilter()
              ? "%1$s.counted(!%2$s && %1$s.mayContain(%3$s))"
              : "%1$s.test(%2$s || !%1$s.mayContain(%3$s) ? null : %4$s.valueOf(%3$s))";
    }
    return template.formatted(
        reference, value.isNull(), value.value(), CodeGenerator.boxedType(type));
  }

  @Override
  public String toString() {
    return "may_match(" + key + ")";
  }
}
