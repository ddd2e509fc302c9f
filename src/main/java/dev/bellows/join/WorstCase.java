package dev.bellows.join;

import dev.bellows.catalyst.EquiKey;
import dev.bellows.catalyst.FileContent;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.StoredFiles;
import dev.bellows.catalyst.Trees;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.ArrayRepeat;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExplodeBase;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Inline;
import org.apache.spark.sql.catalyst.expressions.JsonTuple;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Sequence;
import org.apache.spark.sql.catalyst.expressions.Stack;
import org.apache.spark.sql.catalyst.expressions.StringLPad;
import org.apache.spark.sql.catalyst.expressions.StringRPad;
import org.apache.spark.sql.catalyst.expressions.StringRepeat;
import org.apache.spark.sql.catalyst.expressions.StringSpace;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * About the most that a join side could hold. It assumes that no filter or aggregate removes a row,
 * and that a join on a key repeats none.
 *
 * @param widths the average bytes of a value, for each column
 */
record WorstCase(double rows, Map<ExprId, Double> widths) {
  /** Stands for any size, and unlike infinity can be multiplied by no rows. */
  static final double UNBOUNDED = 1e15;

  /** A list in a row spends at least about this much on an element. */
  private static final int BYTES_PER_ELEMENT = 8;

  static WorstCase of(LogicalPlan plan, SparkSession session) {
    if (plan instanceof Project project && isScan(project.child())) {
      return projected(plan, ScanBound.of(project.child(), project.references(), session));
    }
    if (isScan(plan)) {
      return ScanBound.of(plan, plan.outputSet(), session);
    }
    List<WorstCase> inputs = Scala.stream(plan.children()).map(side -> of(side, session)).toList();
    Map<ExprId, Double> widths = new HashMap<>();
    inputs.forEach(input -> widths.putAll(input.widths));
    if (plan instanceof Union) {
      double rows = inputs.stream().mapToDouble(WorstCase::rows).sum();
      return spread(plan, rows, inputs.stream().mapToDouble(WorstCase::rowBytes).sum());
    }
    WorstCase input = new WorstCase(rowsOf(plan, inputs), widths);
    return projected(plan, plan instanceof Generate generate ? input.exploded(generate) : input);
  }

  /** The rows of a side whose tables all have them counted in their footers. */
  static OptionalDouble countedRows(LogicalPlan side, SparkSession session) {
    return Trees.leaves(side)
            .allMatch(
                leaf -> StoredFiles.relationOf(leaf).filter(FileContent::isKnownFor).isPresent())
        ? OptionalDouble.of(of(new Project(Scala.seq(List.of()), side), session).rows)
        : OptionalDouble.empty();
  }

  /** So many rows and bytes in all, where it is not known which column holds them. */
  static WorstCase spread(LogicalPlan plan, double rows, double bytes) {
    Map<ExprId, Double> widths = new HashMap<>();
    double width = bytes / Math.max(1, rows) / Math.max(1, plan.output().size());
    Scala.stream(plan.output()).forEach(column -> widths.put(column.exprId(), width));
    return new WorstCase(rows, widths);
  }

  double rowBytes() {
    return rows * widths.values().stream().mapToDouble(width -> width + Long.BYTES).sum();
  }

  private static boolean isScan(LogicalPlan plan) {
    return plan.children().isEmpty() || StoredFiles.relationOf(plan).isPresent();
  }

  private static double rowsOf(LogicalPlan plan, List<WorstCase> inputs) {
    double rows = inputs.stream().mapToDouble(WorstCase::rows).max().orElse(0);
    if (plan instanceof Join join) {
      if (!join.right().outputSet().subsetOf(join.outputSet())) {
        return inputs.get(0).rows;
      }
      return EquiKey.allOf(join).isEmpty() ? inputs.get(0).rows * inputs.get(1).rows : rows;
    }
    if ((plan instanceof GlobalLimit || plan instanceof Aggregate) && plan.maxRows().isDefined()) {
      return Math.min(rows, ((Long) plan.maxRows().get()).doubleValue());
    }
    return plan instanceof Expand expand ? rows * expand.projections().size() : rows;
  }

  private static WorstCase projected(LogicalPlan plan, WorstCase input) {
    Map<ExprId, Expression> definitions = new HashMap<>();
    for (Expression value : Scala.<Expression>list(plan.expressions())) {
      if (value instanceof Alias alias) {
        definitions.put(alias.exprId(), alias.child());
      }
    }
    Map<ExprId, Double> widths = new HashMap<>();
    for (Attribute column : Scala.<Attribute>list(plan.output())) {
      widths.put(column.exprId(), input.width(definitions.getOrDefault(column.exprId(), column)));
    }
    return new WorstCase(input.rows, widths);
  }

  private WorstCase exploded(Generate generate) {
    Expression generator = (Expression) generate.generator();
    boolean unpacks =
        generator instanceof ExplodeBase
            || generator instanceof Inline
            || generator instanceof Stack;
    double bytes = unpacks || generator instanceof JsonTuple ? inputWidth(generator) : UNBOUNDED;
    double elements = Math.max(1, bytes / BYTES_PER_ELEMENT);
    Map<ExprId, Double> more = new HashMap<>(widths);
    Scala.stream(generate.generatorOutput())
        .forEach(column -> more.put(column.exprId(), bytes / elements));
    return new WorstCase(rows * elements, more);
  }

  /** The bytes that a value takes beyond its slot in the row. */
  private double width(Expression value) {
    if (UnsafeRow.isMutable(value.dataType())) {
      return 0;
    }
    if (value instanceof Attribute column) {
      return widths.getOrDefault(column.exprId(), (double) column.dataType().defaultSize());
    }
    if (value instanceof Literal literal) {
      return width(literal.value());
    }
    if (value instanceof StringRepeat || value instanceof ArrayRepeat) {
      return (width(value.children().head()) + (value instanceof ArrayRepeat ? Long.BYTES : 0))
          * count(value.children().last());
    }
    if (value instanceof StringLPad || value instanceof StringRPad) {
      return count(value.children().apply(1));
    }
    return value instanceof Sequence || value instanceof StringSpace
        ? UNBOUNDED
        : inputWidth(value) + value.dataType().defaultSize();
  }

  private double inputWidth(Expression function) {
    return Scala.stream(function.children()).mapToDouble(input -> width(input) + Long.BYTES).sum();
  }

  private static double width(Object constant) {
    if (constant instanceof UTF8String text) {
      return text.numBytes();
    }
    if (constant instanceof ArrayData array) {
      return (double) array.numElements() * BYTES_PER_ELEMENT;
    }
    return constant instanceof byte[] bytes ? bytes.length : 0;
  }

  private static double count(Expression times) {
    return times instanceof Literal literal && literal.value() instanceof Number number
        ? Math.max(0, number.doubleValue())
        : UNBOUNDED;
  }
}
