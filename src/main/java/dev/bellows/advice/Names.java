package dev.bellows.advice;

import static java.util.stream.Collectors.joining;

import dev.bellows.catalyst.Scala;
import dev.bellows.catalyst.Trees;
import dev.bellows.report.FinishedQuery;
import java.util.List;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;

/** How advice names tables and columns. */
final class Names {
  private Names() {}

  /**
   * The table, or else its folder. A partition's folder is cut off, since it spells out a value.
   */
  static String of(FileSourceScanExec scan) {
    return Scala.optional(scan.tableIdentifier())
        .map(TableIdentifier::table)
        .orElseGet(() -> folderOf(Scala.list(scan.relation().location().rootPaths())));
  }

  static String of(InsertIntoHadoopFsRelationCommand write) {
    return Scala.optional(write.catalogTable())
        .map(table -> table.identifier().table())
        .orElseGet(() -> folderOf(List.of(write.outputPath())));
  }

  /** The files that a query read, or else the kinds of its sources. */
  static String ofData(FinishedQuery query) {
    String files =
        query
            .operators()
            .ofType(FileSourceScanExec.class)
            .map(Names::of)
            .distinct()
            .collect(joining(", "));
    return files.isEmpty()
        ? query
            .operators()
            .sources()
            .map(SparkPlan::nodeName)
            .map(String::strip)
            .distinct()
            .collect(joining(", "))
        : files;
  }

  /** The columns that the expressions read, as arguments in a line of code. */
  static String quoted(List<? extends Expression> expressions) {
    return expressions.stream()
        .flatMap(value -> Trees.nodesOf(Attribute.class, (Expression) value))
        .map(Attribute::name)
        .distinct()
        .collect(joining("\", \"", "\"", "\""));
  }

  private static String folderOf(List<Path> paths) {
    if (paths.isEmpty()) {
      return "files";
    }
    Path first = paths.get(0);
    String folder = (paths.size() == 1 || first.isRoot() ? first : first.getParent()).toString();
    int firstValue = folder.indexOf('=');
    return firstValue < 0 ? folder : folder.substring(0, folder.lastIndexOf('/', firstValue));
  }
}
