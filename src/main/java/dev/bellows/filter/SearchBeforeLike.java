package dev.bellows.filter;

import static dev.bellows.rewrite.Outcome.applied;
import static dev.bellows.rewrite.Outcome.skipped;

import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.Links;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import dev.bellows.rewrite.Context;
import dev.bellows.rewrite.Outcome;
import dev.bellows.rewrite.Reason;
import dev.bellows.rewrite.Rewrite;
import dev.bellows.rewrite.RuleName;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Contains;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Like;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * Looks for a pattern's longest piece of plain text before trying the pattern. Spark turns any but
 * the simplest {@code LIKE} into a regular expression, which is many times slower than a search.
 *
 * <pre>
 * line LIKE '%error%timeout%'  =>  contains(line, 'timeout') AND line LIKE '%error%timeout%'
 * </pre>
 *
 * Values are unchanged, null too: whatever matches holds the piece. It stops because the operator
 * then has the search.
 */
public final class SearchBeforeLike extends Rewrite<SparkPlan, SparkPlan> {
  static final Reason SEARCHED =
      new Reason("a plain search rules out rows before the pattern is tried");

  /** Most texts hold a shorter piece. */
  private static final int MIN_LENGTH = 3;

  /** What a pattern sees in place of bytes that are not UTF-8, and a search does not. */
  private static final char REPLACEMENT = '\uFFFD';

  public SearchBeforeLike() {
    super(RuleName.SearchBeforeLike, SparkPlan.class);
  }

  @Override
  protected Outcome<SparkPlan> rewrite(SparkPlan operator, Context<SparkPlan> context) {
    if (!(operator instanceof FilterExec || operator instanceof ProjectExec)
        || !operator.containsPattern(TreePattern.LIKE_FAMLIY())) {
      return skipped();
    }
    Map<Expression, Expression> searches = new LinkedHashMap<>();
    Trees.expressions(operator)
        .forEach(test -> searchFor(test).ifPresent(search -> searches.put(test, search)));
    if (searches.isEmpty()
        || Trees.expressions(operator).anyMatch(searches::containsValue)
        || Links.plan(operator)
            .filter(rows -> !rows.isStreaming())
            .filter(rows -> Inputs.knownBytes(rows) >= context.settings().minBytes())
            .isEmpty()) {
      return skipped();
    }
    return applied(
        () ->
            operator.transformExpressionsUp(
                Scala.everywhere(
                    test ->
                        searchFor(test)
                            .<Expression>map(search -> new And(search, test))
                            .orElse(test))),
        SEARCHED,
        "LIKE on " + Expressions.columnNames(searches.keySet()),
        "");
  }

  private static Optional<Expression> searchFor(Expression test) {
    if (!(test instanceof Like like
        && like.left() instanceof Attribute column
        && column.dataType().equals(DataTypes.StringType)
        && like.right() instanceof Literal literal
        && literal.value() instanceof UTF8String text)) {
      return Optional.empty();
    }
    String pattern = text.toString();
    if (pattern.indexOf(like.escapeChar()) >= 0 || pattern.indexOf(REPLACEMENT) >= 0) {
      return Optional.empty();
    }
    return Arrays.stream(StringUtils.split(pattern, "%_"))
        .max(Comparator.comparingInt(String::length))
        .filter(piece -> piece.length() >= MIN_LENGTH)
        .map(
            piece ->
                new Contains(column, new Literal(UTF8String.fromString(piece), column.dataType())));
  }
}
