package dev.bellows.benchmarks.tpc;

import com.google.common.collect.Iterators;
import com.google.common.io.Resources;
import com.google.common.reflect.ClassPath;
import dev.bellows.benchmarks.UserError;
import dev.bellows.benchmarks.data.SampleData;
import dev.bellows.benchmarks.measure.Testbed;
import io.trino.tpcds.Results;
import io.trino.tpcds.Session;
import io.trino.tpcds.Table;
import io.trino.tpcds.column.ColumnType;
import io.trino.tpch.TpchColumnType;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.PrintStream;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** The tables of a query suite, from Trino's generators. */
public enum Suite {
  TPCH {
    @Override
    List<String> tables() {
      return TpchTable.getTables().stream().map(TpchTable::getTableName).toList();
    }

    @Override
    List<Field> fields(String table) {
      return TpchTable.getTable(table).getColumns().stream()
          .map(column -> new Field(column.getColumnName(), typeOf(column.getType())))
          .toList();
    }

    @Override
    Iterator<String> lines(String table, double scale, int part, int parts) {
      return Iterators.transform(
          TpchTable.getTable(table).createGenerator(scale, part, parts).iterator(),
          TpchEntity::toLine);
    }
  },

  TPCDS {
    @Override
    List<String> tables() {
      return Table.getBaseTables().stream()
          .filter(table -> table != Table.DBGEN_VERSION)
          .map(Table::getName)
          .toList();
    }

    @Override
    List<Field> fields(String table) {
      // The queries know one column by an older name.
      return Arrays.stream(Table.getTable(table).getColumns())
          .map(
              column ->
                  new Field(
                      column.getName().replace("review_date_sk", "review_date"),
                      typeOf(column.getType())))
          .toList();
    }

    @Override
    Iterator<String> lines(String name, double scale, int part, int parts) {
      Table table = Table.getTable(name);
      Session session =
          Session.getDefaultSession()
              .withTable(table)
              .withScale(scale)
              .withParallelism(parts)
              .withChunkNumber(part);
      return Iterators.transform(
          Results.constructResults(table, session).iterator(),
          rows -> StringUtils.join(rows.get(0), '|'));
    }
  };

  record Field(String name, String type) {}

  abstract List<String> tables();

  abstract List<Field> fields(String table);

  /** One part of a table, counted from 1, with {@code |} between fields and nothing for null. */
  abstract Iterator<String> lines(String table, double scale, int part, int parts);

  /** Gives every arm the suite's tables, generated first where they are missing. */
  void register(Testbed testbed, Path dataFolder, double scale, PrintStream out)
      throws IOException {
    SampleData data = new SampleData(dataFolder.resolve(label()), scale, out);
    for (String table : tables()) {
      data.register(testbed, table, spark -> generate(spark, table, scale));
    }
  }

  /** The names of the suite's queries, in their order. */
  List<String> queries() throws IOException {
    return ClassPath.from(Suite.class.getClassLoader()).getResources().stream()
        .map(ClassPath.ResourceInfo::getResourceName)
        .filter(name -> name.startsWith(label() + "/"))
        .map(name -> Path.of(name).getFileName().toString().replace(".sql", ""))
        .sorted(
            Comparator.comparing((String name) -> Integer.parseInt(name.replaceAll("\\D", "")))
                .thenComparing(name -> name))
        .toList();
  }

  Query query(String name) throws IOException {
    URL file = Suite.class.getClassLoader().getResource(label() + "/" + name + ".sql");
    if (file == null) {
      throw new UserError("%s has no query '%s'.".formatted(label(), name));
    }
    return new Query(Resources.toString(file, StandardCharsets.UTF_8));
  }

  private Dataset<Row> generate(SparkSession spark, String table, double scale) {
    int parts = (int) Math.ceil(2 * Math.max(1, scale));
    FlatMapFunction<Long, String> lines = part -> lines(table, scale, part.intValue(), parts);
    List<Field> fields = fields(table);
    return spark
        .range(1, parts + 1L, 1, parts)
        .flatMap(lines, Encoders.STRING())
        .selectExpr("split(value, '[|]') AS text")
        .selectExpr(
            IntStream.range(0, fields.size())
                .mapToObj(
                    i ->
                        "CAST(nullif(text[%s], '') AS %s) AS %s"
                            .formatted(i, fields.get(i).type(), fields.get(i).name()))
                .toArray(String[]::new));
  }

  /** As {@code -Djobs} takes it, and the folder of its queries on the class path. */
  String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  public static Optional<Suite> named(String label) {
    return Arrays.stream(values()).filter(suite -> suite.label().equals(label)).findFirst();
  }

  private static String typeOf(TpchColumnType type) {
    return switch (type.getBase()) {
      case IDENTIFIER -> "BIGINT";
      case INTEGER -> "INT";
      case DATE -> "DATE";
      case DOUBLE -> "DECIMAL(12, 2)";
      case VARCHAR -> "STRING";
    };
  }

  private static String typeOf(ColumnType type) {
    return switch (type.getBase()) {
      case IDENTIFIER, INTEGER -> "INT";
      case DATE -> "DATE";
      case DECIMAL ->
          "DECIMAL(%s, %s)"
              .formatted(type.getPrecision().orElseThrow(), type.getScale().orElseThrow());
      case VARCHAR, CHAR, TIME -> "STRING";
    };
  }
}
