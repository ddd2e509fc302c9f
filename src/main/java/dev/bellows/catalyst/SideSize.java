package dev.bellows.catalyst;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.WeakHashMap;
import org.apache.hadoop.fs.FileStatus;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.AtLeastNNonNulls;
import org.apache.spark.sql.catalyst.expressions.DynamicPruning;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.StartsWith;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.execution.LogicalRDD;

/**
 * A guess at a join side before it runs, in bytes as stored. A source without a size, such as an
 * RDD or a JDBC table, counts as nothing. Spark's own estimate is no use here: it ignores filters
 * and multiplies the sides of a join.
 *
 * @param read what the side's sources hold
 * @param likely what is likely left after its projections, filters and aggregates
 */
public record SideSize(double read, double likely) {
  /** The customary guesses, for want of statistics. */
  private static final double KEPT_BY_EQUALITY = 0.1;

  private static final double KEPT_BY_OTHER_FILTER = 0.5;
  private static final double KEPT_BY_AGGREGATE = 0.1;

  /** Spark plans again after each stage, and listing files is too slow to repeat. */
  private static final Map<LogicalPlan, SideSize> LISTED =
      Collections.synchronizedMap(new WeakHashMap<>());

  /** No footer is read for a table under {@code floor} bytes. */
  public static SideSize of(LogicalPlan plan, SparkSession session, long floor) {
    Optional<LogicalPlan> inner = Inputs.planBehind(plan);
    if (inner.isPresent()) {
      return of(inner.get(), session, floor);
    }
    if (plan.children().isEmpty() || StoredFiles.relationOf(plan).isPresent()) {
      return ofScan(plan, session, floor);
    }
    double read = 0;
    double likely = 0;
    for (LogicalPlan child : Scala.<LogicalPlan>list(plan.children())) {
      SideSize size = of(child, session, floor);
      read += size.read;
      likely += size.likely;
    }
    return new SideSize(read, kept(plan, likely));
  }

  public String text() {
    return read == 0 ? "an unknown size" : Bytes.text((long) read);
  }

  private static SideSize ofScan(LogicalPlan scan, SparkSession session, long floor) {
    // A checkpoint inherits Spark's estimate of the plan that it came from.
    if (scan instanceof LogicalRDD) {
      return new SideSize(0, 0);
    }
    OptionalLong known = Inputs.bytes(scan);
    if (known.isPresent() && !(scan instanceof Filter)) {
      return new SideSize((double) known.getAsLong(), (double) known.getAsLong());
    }
    SideSize size = LISTED.get(scan);
    if (size == null) {
      size = listed(scan, session, floor);
      LISTED.put(scan, size);
    }
    return size;
  }

  private static SideSize listed(LogicalPlan scan, SparkSession session, long floor) {
    if (!(scan instanceof Filter filter)) {
      double bytes =
          StoredFiles.sampledBytes(StoredFiles.partitionsInCatalog(scan, session), session);
      return new SideSize(bytes, bytes);
    }
    List<FileStatus> files = StoredFiles.of(filter).orElseThrow();
    long bytes = StoredFiles.bytes(files);
    double inRange =
        bytes < floor
            ? 1
            : RangeShare.keptBy(filter, files, StoredFiles.relationOf(filter).orElseThrow());
    return new SideSize((double) bytes, bytes * Math.min(inRange, keptBy(filter)));
  }

  private static double kept(LogicalPlan operator, double bytes) {
    if (operator instanceof Filter filter) {
      return bytes * keptBy(filter);
    }
    if (operator instanceof Project project) {
      return bytes * Math.min(1, width(project) / width(project.child()));
    }
    if (operator instanceof GlobalLimit && operator.maxRows().isDefined()) {
      return Math.min(bytes, (Long) operator.maxRows().get() * width(operator));
    }
    return operator instanceof Aggregate ? bytes * KEPT_BY_AGGREGATE : bytes;
  }

  private static double keptBy(Filter filter) {
    return Expressions.conjuncts(filter.condition()).stream()
        .filter(conjunct -> !StoredFiles.prunes(conjunct, filter.child()))
        .mapToDouble(SideSize::keptBy)
        .min()
        .orElse(1);
  }

  private static double keptBy(Expression conjunct) {
    if (conjunct instanceof IsNotNull
        || conjunct instanceof AtLeastNNonNulls
        || conjunct instanceof DynamicPruning) {
      return 1;
    }
    boolean picksValues =
        conjunct instanceof EqualTo
            || conjunct instanceof EqualNullSafe
            || conjunct instanceof In
            || conjunct instanceof InSet
            || conjunct instanceof StartsWith;
    return picksValues ? KEPT_BY_EQUALITY : KEPT_BY_OTHER_FILTER;
  }

  private static double width(LogicalPlan operator) {
    return Math.max(1, operator.schema().defaultSize());
  }
}
