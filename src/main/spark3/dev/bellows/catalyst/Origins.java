package dev.bellows.catalyst;

import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Expression;

/** Where an expression was written, as far as Spark 3 knows. */
public final class Origins {
  private Origins() {}

  /** Spark 3 does not record Python's lines. */
  public static Optional<String> pythonLine(Expression expression) {
    return Optional.empty();
  }
}
