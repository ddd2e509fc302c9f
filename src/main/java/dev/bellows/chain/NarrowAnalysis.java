package dev.bellows.chain;

import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.SparkLine;
import dev.bellows.catalyst.Trees;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.QueryPlanningTracker;
import org.apache.spark.sql.catalyst.analysis.Star;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.UnresolvedNamedLambdaVariable;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.trees.CurrentOrigin;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import scala.Function2;
import scala.Option;

/**
 * Has Spark analyze only what a call adds, over only the columns that it names, in place of the
 * whole width of the table. Whatever does not come back as the same plain projection, be it a
 * window, a generator or an error, is left to the ordinary analysis.
 */
final class NarrowAnalysis {
  /** Marks a column taken from a DataFrame, which Spark checks against both sides of a join. */
  private static final String DATASET_ID = "__dataset_id";

  private static final int MAX_NAMES = 100;

  private final FoldedChain chain;
  private final List<Attribute> input;
  private final SparkSession session;
  private final Function2<String, String, Object> resolver;

  private NarrowAnalysis(FoldedChain chain, SparkSession session) {
    this.chain = chain;
    this.input = Scala.list(chain.output());
    this.session = session;
    this.resolver = session.sessionState().conf().resolver();
  }

  /** The chain with the call as its last step. */
  static Optional<FoldedChain> extend(FoldedChain chain, Project call, SparkSession session) {
    try {
      return CurrentOrigin.withOrigin(
          call.origin(), () -> new NarrowAnalysis(chain, session).extend(call));
    } catch (Exception reportedByTheOrdinaryAnalysis) {
      return Optional.empty();
    }
  }

  private Optional<FoldedChain> extend(Project call) {
    Step step = Step.of(new Project(Scala.seq(expandStars(call)), chain), chain.lastStep());
    // Libraries analyze an expression by selecting it, and expect a projection back.
    if (step.keptColumns() == 0) {
      return Optional.empty();
    }
    return analyze(step.added())
        .map(step::computing)
        .map(
            done ->
                FoldedChain.analyzed(
                    done,
                    done.columns(input).stream().map(NamedExpression::toAttribute).toList(),
                    chain.base));
  }

  private List<NamedExpression> expandStars(Project call) {
    List<NamedExpression> columns = new ArrayList<>();
    for (NamedExpression column : Scala.<NamedExpression>list(call.projectList())) {
      if (column instanceof Star star) {
        columns.addAll(Scala.list(star.expand(chain, resolver)));
      } else {
        columns.add(column);
      }
    }
    return columns;
  }

  private Optional<List<NamedExpression>> analyze(List<NamedExpression> added) {
    if (added.isEmpty()) {
      return Optional.of(added);
    }
    List<Expression> nodes =
        added.stream().flatMap(column -> Trees.nodes((Expression) column)).toList();
    if (nodes.stream().anyMatch(this::needsWholeInput)) {
      return Optional.empty();
    }
    List<Expression> names =
        nodes.stream()
            .filter(node -> node instanceof NamedExpression && node.children().isEmpty())
            .toList();
    // Matching every name against every column would cost more than it saves.
    if (names.size() > MAX_NAMES) {
      return Optional.empty();
    }
    List<Attribute> named = new ArrayList<>();
    for (Expression name : names) {
      List<Attribute> matches = columnsNamedBy(name);
      // It may be a metadata column, a variable or an outer reference.
      if (matches.isEmpty() && name instanceof Attribute) {
        return Optional.empty();
      }
      named.addAll(matches);
    }
    LogicalPlan narrow = SparkLine.localRelation(named.stream().distinct().toList(), List.of());
    LogicalPlan analyzed =
        session
            .sessionState()
            .analyzer()
            .executeAndCheck(
                new Project(Scala.seq(added), narrow), new QueryPlanningTracker(Option.empty()));
    return analyzed instanceof Project project
            && project.child().equals(narrow)
            && project.projectList().size() == added.size()
            // Spark checks input_file_name() against the real sources.
            && project.deterministic()
        ? Optional.of(Scala.list(project.projectList()))
        : Optional.empty();
  }

  private boolean needsWholeInput(Expression node) {
    return node instanceof Star
        || node.containsPattern(TreePattern.PLAN_EXPRESSION())
        || node.containsPattern(TreePattern.WINDOW_EXPRESSION())
        || node.containsPattern(TreePattern.UNRESOLVED_IDENTIFIER())
        || FoldColumnChain.hasPlanId(node)
        || (node instanceof AttributeReference column
            && column.metadata().contains(DATASET_ID)
            && Trees.nodes(chain.base).anyMatch(Join.class::isInstance));
  }

  private List<Attribute> columnsNamedBy(Expression name) {
    if (name instanceof AttributeReference reference) {
      return input.stream().filter(column -> column.exprId().equals(reference.exprId())).toList();
    }
    List<String> parts =
        name instanceof UnresolvedAttribute attribute
            ? Scala.list(attribute.nameParts())
            : name instanceof UnresolvedNamedLambdaVariable variable
                ? Scala.list(variable.nameParts())
                : List.of();
    List<Attribute> matches = new ArrayList<>();
    for (Attribute column : input) {
      for (String part : parts) {
        if ((boolean) resolver.apply(column.name(), part)) {
          matches.add(column);
        }
      }
    }
    return matches;
  }
}
