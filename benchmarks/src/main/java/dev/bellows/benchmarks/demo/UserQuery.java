package dev.bellows.benchmarks.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.spark.sql.functions.col;

import dev.bellows.benchmarks.UserError;
import dev.bellows.benchmarks.jobs.Job;
import dev.bellows.benchmarks.measure.Arm;
import dev.bellows.benchmarks.measure.Testbed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.types.StructField;

/** The user's own query, as a job. */
record UserQuery(String sql) implements Job {
  /** Reads the query, registers its tables and refuses it unless it is valid and only reads. */
  static UserQuery load(Path sqlFile, Path tables, Testbed testbed) throws IOException {
    if (!Files.isRegularFile(sqlFile)) {
      throw new UserError("There is no SQL file at " + sqlFile.toAbsolutePath());
    }
    // Some editors begin a file with a byte order mark.
    String sql = new String(Files.readAllBytes(sqlFile), UTF_8).replaceFirst("^\uFEFF", "");
    ReadOnly.requireQuery(testbed.session(Arm.STOCK), sql);
    TableFolder.register(tables, sql, testbed);
    ReadOnly.requireNoOutsideCode(testbed.session(Arm.STOCK).sql(sql));
    return new UserQuery(sql);
  }

  /** The query, with whatever Parquet cannot hold made storable: repeated names, a bare NULL. */
  @Override
  public Dataset<Row> untuned(SparkSession spark) {
    Dataset<Row> result = spark.sql(sql);
    StructField[] fields = result.schema().fields();
    String[] names =
        IntStream.range(0, fields.length).mapToObj(i -> "c" + i).toArray(String[]::new);
    Column[] columns = new Column[fields.length];
    for (int i = 0; i < fields.length; i++) {
      boolean storable = new ParquetFileFormat().supportDataType(fields[i].dataType());
      columns[i] = storable ? col(names[i]) : col(names[i]).cast("string");
    }
    return result.toDF(names).select(columns);
  }

  @Override
  public Dataset<Row> tuned(SparkSession spark) {
    throw new UnsupportedOperationException("Nobody has tuned the user's query");
  }
}
