package dev.bellows.benchmarks.demo;

import dev.bellows.benchmarks.UserError;
import dev.bellows.benchmarks.measure.Arm;
import dev.bellows.benchmarks.measure.Testbed;
import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** Reads a folder in which each Parquet file, CSV file or sub-folder is a table. */
final class TableFolder {
  private static final Pattern CSV = Pattern.compile("(?i)\\.csv(\\.gz|\\.bz2)?$");
  private static final Pattern PARQUET =
      Pattern.compile("(?i)(\\.snappy|\\.zstd|\\.gz)?\\.parquet$");

  private TableFolder() {}

  /** Registers the tables whose names occur in the SQL; the others are never opened. */
  static void register(Path folder, String sql, Testbed testbed) throws IOException {
    List<Path> tables = list(folder);
    String text = sql.toLowerCase(Locale.ROOT);
    Map<String, Path> used = new TreeMap<>();
    for (Path table : tables) {
      for (String name : names(table).filter(text::contains).toList()) {
        Path rival = used.put(name, table);
        if (rival != null) {
          throw new UserError(
              "Both %s and %s would be the table %s.".formatted(rival, table, name));
        }
      }
    }
    for (Map.Entry<String, Path> table : used.entrySet()) {
      testbed.register(table.getKey(), reader(table.getValue(), testbed));
    }
  }

  private static List<Path> list(Path folder) throws IOException {
    if (!Files.isDirectory(folder)) {
      throw new UserError("There is no folder of tables at " + folder.toAbsolutePath());
    }
    try (Stream<Path> entries = Files.list(folder.toAbsolutePath().normalize())) {
      List<Path> tables = entries.filter(TableFolder::isTable).sorted().toList();
      if (tables.isEmpty()) {
        throw new UserError("There are no Parquet or CSV tables in " + folder.toAbsolutePath());
      }
      return tables;
    }
  }

  private static boolean isTable(Path entry) {
    String name = entry.getFileName().toString();
    boolean hiddenFromSpark = name.startsWith(".") || name.startsWith("_");
    return !hiddenFromSpark && (Files.isDirectory(entry) || is(CSV, entry) || is(PARQUET, entry));
  }

  /** The name without its extension, and a spelling of it that needs no backticks. */
  private static Stream<String> names(Path table) {
    String file = table.getFileName().toString().toLowerCase(Locale.ROOT);
    String name = (is(CSV, table) ? CSV : PARQUET).matcher(file).replaceFirst("");
    return Stream.of(name, name.replaceAll("[ .-]", "_")).distinct();
  }

  private static Function<SparkSession, Dataset<Row>> reader(Path table, Testbed testbed)
      throws IOException {
    String path = table.toString();
    if (!holdsCsv(table)) {
      return spark -> Testbed.reader(spark).parquet(path);
    }
    // Inference reads the whole table, so the sessions share its answer.
    StructType schema =
        csvReader(testbed.session(Arm.STOCK)).option("inferSchema", true).csv(path).schema();
    return spark -> csvReader(spark).schema(schema).csv(path);
  }

  private static DataFrameReader csvReader(SparkSession spark) {
    return Testbed.reader(spark).option("header", true).option("escape", "\"");
  }

  private static boolean holdsCsv(Path table) throws IOException {
    try (Stream<Path> files = Files.walk(table, FileVisitOption.FOLLOW_LINKS)) {
      return files.anyMatch(file -> is(CSV, file));
    }
  }

  private static boolean is(Pattern format, Path file) {
    return format.matcher(file.getFileName().toString()).find();
  }
}
