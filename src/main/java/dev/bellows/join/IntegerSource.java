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
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.IntegralType;

/** The integer column that a string key was cast from, and a plan widened to output it. */
record IntegerSource(Attribute column, LogicalPlan plan) {
  /** Follows {@code key}, a value computed from the plan's output, down to its cast. */
  static Optional<IntegerSource> of(Expression key, LogicalPlan plan) {
    if (key instanceof Cast cast
        && DataTypes.StringType.equals(cast.dataType())
        && cast.child() instanceof Attribute column
        && column.dataType() instanceof IntegralType) {
      return Optional.of(new IntegerSource(column, plan));
    }
    if (!(key instanceof Attribute column)) {
      return Optional.empty();
    }
    if (plan instanceof Project project) {
      return throughProject(column, project);
    }
    // Below a join on this key the rows are already partitioned by the string.
    if (plan instanceof Filter || (plan instanceof Join && !plan.references().contains(column))) {
      return throughChildren(column, plan);
    }
    return Optional.empty();
  }

  private static Optional<IntegerSource> throughProject(Attribute key, Project project) {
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
              return new IntegerSource(source.column, new Project(Scala.seq(widened), source.plan));
            });
  }

  private static Optional<IntegerSource> throughChildren(Attribute key, LogicalPlan plan) {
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
  private IntegerSource seenThrough(LogicalPlan parent) {
    Attribute output =
        Scala.stream(parent.output()).filter(column::semanticEquals).findFirst().orElseThrow();
    return new IntegerSource(output, parent);
  }
}
