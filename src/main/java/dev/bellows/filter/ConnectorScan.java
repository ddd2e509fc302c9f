package dev.bellows.filter;

import static java.util.Objects.requireNonNull;

import dev.bellows.catalyst.Copies;
import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.SparkLine;
import dev.bellows.catalyst.Trees;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.lang3.ClassUtils;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.DynamicPruningExpression;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.SupportsRuntimeV2Filtering;
import org.apache.spark.sql.execution.InSubqueryExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SubqueryExec;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import scala.Option;

/**
 * Gives a join's keys to a version 2 source such as Iceberg, in the one form that Spark passes on:
 * the result of a subquery, which plan text does not show.
 */
final class ConnectorScan {
  // Positions in the operator's constructor, which differs by Spark line.
  private static final int SCAN = 1;
  private static final int RUNTIME_FILTERS = 2;

  private static final String SUBQUERY = "join keys";

  private ConnectorScan() {}

  static boolean canUse(BatchScanExec scan, Expression key) {
    return key instanceof Attribute column
        && scan.scan() instanceof SupportsRuntimeV2Filtering source
        && Scala.stream(scan.output())
            .filter(column::semanticEquals)
            .anyMatch(
                read ->
                    Arrays.stream(source.filterAttributes())
                        .anyMatch(
                            taken -> List.of(taken.fieldNames()).equals(List.of(read.name()))));
  }

  /** The scan as it is, if the keys are too many to list or there are none. */
  static SparkPlan of(BatchScanExec scan, Expression key, KeySet keys) {
    List<InternalRow> rows =
        keys.ranges().values().orElse(List.of()).stream()
            .<InternalRow>map(value -> new GenericInternalRow(new Object[] {value}))
            .toList();
    if (rows.isEmpty()) {
      return scan;
    }
    Attribute column =
        Scala.stream(scan.output()).filter(key::semanticEquals).findFirst().orElseThrow();
    SparkPlan table =
        scan.session()
            .sessionState()
            .planner()
            .plan(SparkLine.localRelation(List.of(column.newInstance()), rows))
            .next();
    List<Expression> filters = Scala.list(scan.runtimeFilters());
    filters.add(
        new DynamicPruningExpression(
            new InSubqueryExec(
                column,
                new SubqueryExec(SUBQUERY, table, Option.empty()),
                NamedExpression.newExprId(),
                true,
                null,
                null)));
    SparkPlan copy =
        Copies.with(
            Copies.with(scan, SCAN, describedAsNow(scan.scan())),
            RUNTIME_FILTERS,
            Scala.seq(filters));
    copy.copyTagsFrom(scan);
    return copy;
  }

  /** Iceberg's description lists the filters that it was given, and plan text shows it. */
  private static Object describedAsNow(Scan source) {
    String description = source.description();
    Class<?>[] abilities =
        ClassUtils.getAllInterfaces(source.getClass()).stream()
            .filter(type -> type.getName().startsWith("org.apache.spark."))
            .toArray(Class<?>[]::new);
    return Proxy.newProxyInstance(
        Scan.class.getClassLoader(),
        abilities,
        (proxy, method, arguments) -> {
          try {
            return switch (method.getName()) {
              case "description", "toString" -> description;
              case "equals" -> proxy == arguments[0];
              default -> method.invoke(source, arguments);
            };
          } catch (InvocationTargetException failure) {
            throw requireNonNull(failure.getCause());
          }
        });
  }

  static boolean hasKeys(BatchScanExec scan) {
    return Scala.stream(scan.runtimeFilters())
        .flatMap(filter -> Trees.nodesOf(InSubqueryExec.class, filter))
        .anyMatch(keys -> keys.plan().name().equals(SUBQUERY));
  }
}
