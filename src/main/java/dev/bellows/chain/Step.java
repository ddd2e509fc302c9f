package dev.bellows.chain;

import dev.bellows.catalyst.Scala;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.trees.CurrentOrigin;
import org.jspecify.annotations.Nullable;

/**
 * One analyzed projection or filter of a chain, stored as what it changes. Steps are immutable and
 * point back, so every DataFrame of a chain shares its ancestors' steps.
 */
final class Step {
  /** The input columns {@code [from, to)} unchanged, then the next {@code added} expressions. */
  private record Run(int from, int to, int added) {}

  private final @Nullable Step previous;
  private final int count;

  /** The operator's tags, origin and own expressions, without its input or passed-on columns. */
  private final LogicalPlan own;

  private final List<Run> runs;

  private Step(@Nullable Step previous, LogicalPlan own, List<Run> runs) {
    this.previous = previous;
    this.count = previous == null ? 1 : previous.count + 1;
    this.own = own;
    this.runs = runs;
  }

  static Step of(LogicalPlan operator, @Nullable Step previous) {
    if (!(operator instanceof Project project)) {
      return new Step(previous, copyOver(operator, new OneRowRelation()), List.of());
    }
    List<NamedExpression> added = new ArrayList<>();
    List<Run> runs =
        runsOf(Scala.list(project.projectList()), Scala.list(project.child().output()), added);
    return new Step(
        previous, like(project, () -> new Project(Scala.seq(added), new OneRowRelation())), runs);
  }

  private static List<Run> runsOf(
      List<NamedExpression> columns, List<Attribute> input, List<NamedExpression> added) {
    List<Run> runs = new ArrayList<>();
    Map<ExprId, Integer> positions = new HashMap<>();
    int next = 0;
    for (int i = 0; i < columns.size(); ) {
      int from = positionOf(columns.get(i), next, input, positions);
      int to = from;
      while (i < columns.size() && to < input.size() && input.get(to).equals(columns.get(i))) {
        i++;
        to++;
      }
      int before = added.size();
      if (to == from) {
        added.add(columns.get(i++));
      }
      while (i < columns.size() && !(columns.get(i) instanceof Attribute)) {
        added.add(columns.get(i++));
      }
      runs.add(new Run(from, to, added.size() - before));
      next = to;
    }
    return List.copyOf(runs);
  }

  /** Most steps keep the order of columns, so the index is built only for those that do not. */
  private static int positionOf(
      NamedExpression column, int expected, List<Attribute> input, Map<ExprId, Integer> index) {
    if (!(column instanceof AttributeReference)) {
      return expected;
    }
    for (int i = expected; i < Math.min(expected + 2, input.size()); i++) {
      if (input.get(i).equals(column)) {
        return i;
      }
    }
    if (index.isEmpty()) {
      for (int i = 0; i < input.size(); i++) {
        index.put(input.get(i).exprId(), i);
      }
    }
    return index.getOrDefault(column.exprId(), expected);
  }

  int count() {
    return count;
  }

  /** All the steps up to this one, the first one first. */
  List<Step> history() {
    List<Step> steps = new ArrayList<>(count);
    for (Step step = this; step != null; step = step.previous) {
      steps.add(step);
    }
    Collections.reverse(steps);
    return steps;
  }

  Step after(@Nullable Step newPrevious) {
    return new Step(newPrevious, own, runs);
  }

  /** This step with the node's tags, if it has none of its own. */
  Step taggedLike(LogicalPlan node) {
    LogicalPlan tagged = copyOver(own, own.children().head());
    tagged.copyTagsFrom(node);
    return new Step(previous, tagged, runs);
  }

  /** This projection with its own expressions replaced, one for one. */
  Step computing(List<NamedExpression> added) {
    return new Step(
        previous, like(own, () -> new Project(Scala.seq(added), own.children().head())), runs);
  }

  /** How many columns of its input a projection passes on unchanged. */
  int keptColumns() {
    return runs.stream().mapToInt(run -> run.to - run.from).sum();
  }

  /** A projection's own expressions. */
  List<NamedExpression> added() {
    return Scala.list(((Project) own).projectList());
  }

  boolean isFilter() {
    return own instanceof Filter;
  }

  List<Expression> expressions() {
    return Scala.list(own.expressions());
  }

  /** Whether it passes some column on twice, or out of order. */
  boolean rearranges() {
    int next = 0;
    for (Run run : runs) {
      if (run.from < run.to) {
        if (run.from < next) {
          return true;
        }
        next = run.to;
      }
    }
    return false;
  }

  /** A projection's columns, given what stands for each column of its input. */
  List<NamedExpression> columns(List<? extends NamedExpression> input) {
    List<NamedExpression> added = added();
    List<NamedExpression> columns = new ArrayList<>(input.size() + added.size());
    int next = 0;
    for (Run run : runs) {
      columns.addAll(input.subList(run.from, run.to));
      columns.addAll(added.subList(next, next + run.added));
      next += run.added;
    }
    return columns;
  }

  /** The operator as stock Spark built it. */
  LogicalPlan rebuild(LogicalPlan child) {
    if (isFilter()) {
      return copyOver(own, child);
    }
    List<NamedExpression> columns = columns(Scala.<Attribute>list(child.output()));
    return like(own, () -> new Project(Scala.seq(columns), child));
  }

  /** Unlike {@code withNewChildren}, this always makes a new node. */
  private static LogicalPlan copyOver(LogicalPlan operator, LogicalPlan child) {
    return like(
        operator,
        () ->
            operator instanceof Filter filter
                ? new Filter(filter.condition(), child)
                : new Project(((Project) operator).projectList(), child));
  }

  private static LogicalPlan like(LogicalPlan model, Supplier<LogicalPlan> constructor) {
    LogicalPlan operator = CurrentOrigin.withOrigin(model.origin(), constructor::get);
    operator.copyTagsFrom(model);
    return operator;
  }
}
