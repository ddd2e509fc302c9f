package dev.bellows.join;

import dev.bellows.catalyst.Scala;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.LongType;

/** The column that a key was cast from, one to one, and a plan widened to output it. */
record KeySource(Attribute column, LogicalPlan plan) {
  /** Follows {@code key}, a value computed from the plan's output, down to its cast. */
  static Optional<KeySource> of(Expression key, LogicalPlan plan) {
    if (key instanceof Cast cast
        && cast.child() instanceof Attribute column
        && isOneToOne(column.dataType(), cast.dataType())) {
      return Optional.of(new KeySource(column, plan));
    }
    if (!(key instanceof Attribute column)) {
      return Optional.empty();
    }
    if (plan instanceof Project project) {
      return throughProject(column, project);
    }
    // Below a join on this key the rows are already partitioned by the cast value.
    if (plan instanceof Filter || (plan instanceof Join && !plan.references().contains(column))) {
      return throughChildren(column, plan);
    }
    return Optional.empty();
  }

  /** Only casts to a type that is slower to compare, and none that can fail. */
  private static boolean isOneToOne(DataType from, DataType to) {
    if (DataTypes.StringType.equals(to)) {
      return from instanceof IntegralType || (from instanceof DateType && !printsLegacyDates());
    }
    return from instanceof IntegralType
        && ((to instanceof DecimalType && Cast.canUpCast(from, to))
            || (to instanceof DoubleType && !(from instanceof LongType)));
  }

  /** The old calendar prints ten days of October 1582 as one, and years without their sign. */
  private static boolean printsLegacyDates() {
    return "LEGACY"
        .equalsIgnoreCase(SQLConf.get().getConfString(SQLConf.LEGACY_TIME_PARSER_POLICY().key()));
  }

  /** Whether the two casts give equal values exactly where the columns are equal. */
  boolean pairsWith(KeySource other) {
    return (column.dataType() instanceof IntegralType)
        == (other.column.dataType() instanceof IntegralType);
  }

  private static Optional<KeySource> throughProject(Attribute key, Project project) {
    List<NamedExpression> columns = Scala.list(project.projectList());
    return columns.stream()
        .filter(column -> column.exprId().equals(key.exprId()))
        .findFirst()
        .map(column -> column instanceof Alias alias ? alias.child() : (Expression) column)
        .flatMap(definition -> of(definition, project.child()))
        .map(
            source -> {
              List<NamedExpression> widened = new ArrayList<>(columns);
              if (!project.outputSet().contains(source.column)) {
                widened.add(source.column);
              }
              return new KeySource(source.column, new Project(Scala.seq(widened), source.plan));
            });
  }

  private static Optional<KeySource> throughChildren(Attribute key, LogicalPlan plan) {
    List<LogicalPlan> children = Scala.list(plan.children());
    for (int i = 0; i < children.size(); i++) {
      if (children.get(i).outputSet().contains(key)) {
        int index = i;
        return of(key, children.get(i))
            .map(
                source -> {
                  children.set(index, source.plan);
                  return source.seenThrough(plan.withNewChildren(Scala.seq(children)));
                });
      }
    }
    return Optional.empty();
  }

  /** An outer join makes the column nullable. */
  private KeySource seenThrough(LogicalPlan parent) {
    Attribute output =
        Scala.stream(parent.output()).filter(column::semanticEquals).findFirst().orElseThrow();
    return new KeySource(output, parent);
  }
}
