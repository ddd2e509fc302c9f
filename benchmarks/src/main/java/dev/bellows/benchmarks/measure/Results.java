package dev.bellows.benchmarks.measure;

import java.io.Serializable;
import java.util.Optional;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import scala.Tuple2;

/** Compares results as multisets of rows, in Spark, so that they may be of any size. */
final class Results {
  private Results() {}

  static Optional<String> difference(Dataset<Row> expected, Dataset<Row> actual) {
    String expectedColumns = expected.schema().catalogString();
    String actualColumns = actual.schema().catalogString();
    if (!expectedColumns.equals(actualColumns)) {
      return Optional.of("columns %s against %s".formatted(expectedColumns, actualColumns));
    }
    JavaRDD<ResultRow> left = expected.javaRDD().map(ResultRow::new);
    JavaRDD<ResultRow> right = actual.javaRDD().map(ResultRow::new);
    Digest leftDigest = Digest.of(left);
    Digest rightDigest = Digest.of(right);
    if (leftDigest.rows() != rightDigest.rows()) {
      return Optional.of("%,d rows against %,d".formatted(leftDigest.rows(), rightDigest.rows()));
    }
    // Identical results need no sort.
    return leftDigest.equals(rightDigest) ? Optional.empty() : firstMismatch(left, right);
  }

  private static Optional<String> firstMismatch(JavaRDD<ResultRow> left, JavaRDD<ResultRow> right) {
    return byRank(left)
        .join(byRank(right))
        .values()
        .filter(pair -> !pair._1().matches(pair._2()))
        .map(pair -> "row %s against %s".formatted(pair._1(), pair._2()))
        .take(1)
        .stream()
        .findFirst();
  }

  private static JavaPairRDD<Long, ResultRow> byRank(JavaRDD<ResultRow> rows) {
    return rows.sortBy(row -> row, true, rows.getNumPartitions())
        .zipWithIndex()
        .mapToPair(Tuple2::swap);
  }

  private record Digest(long rows, long hashSum) implements Serializable {
    static Digest of(JavaRDD<ResultRow> rows) {
      return rows.map(row -> new Digest(1, row.exactHash()))
          .fold(new Digest(0, 0), (a, b) -> new Digest(a.rows + b.rows, a.hashSum + b.hashSum));
    }
  }
}
