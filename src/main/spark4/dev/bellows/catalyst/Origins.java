package dev.bellows.catalyst;

import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Expression;

/** Where an expression was written, as far as Spark 4 knows. */
public final class Origins {
  private Origins() {}

  /** The file and line, which PySpark records for the methods of a column. */
  public static Optional<String> pythonLine(Expression expression) {
    return Scala.optional(expression.origin().pysparkErrorContext())
        .flatMap(context -> context._2().lines().findFirst());
  }
}
