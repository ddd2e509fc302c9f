package dev.bellows.catalyst;

import java.io.IOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.orc.OrcFile;
import org.apache.orc.Reader;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.TextBasedFileFormat;
import org.apache.spark.sql.execution.datasources.orc.OrcFileFormat;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;

/** The rows of a columnar file, and the decoded size and range of some columns, by its metadata. */
public record FileContent(double rows, Map<String, Double> columnBytes, Map<String, Span> spans) {
  private record Key(String path, long length, long modified, List<String> columns) {}

  private static final int REMEMBERED_FILES = 1000;

  private static final Map<Key, FileContent> REMEMBERED =
      Collections.synchronizedMap(
          new LinkedHashMap<>() {
            @Override
            protected boolean removeEldestEntry(Map.Entry<Key, FileContent> eldest) {
              return size() > REMEMBERED_FILES;
            }
          });

  public static boolean isKnownFor(HadoopFsRelation table) {
    return table.fileFormat() instanceof ParquetFileFormat
        || table.fileFormat() instanceof OrcFileFormat;
  }

  /** Of the codecs for text, only bzip2 leaves a file splittable. */
  public static boolean isPlainText(FileStatus file, HadoopFsRelation table) {
    return table.fileFormat() instanceof TextBasedFileFormat format
        && format.isSplitable(table.sparkSession(), table.options(), file.getPath())
        && !file.getPath().getName().endsWith(".bz2");
  }

  /** Empty if the file cannot be read, which is for the scan to report or to ignore. */
  public static Optional<FileContent> of(
      FileStatus file, List<String> columns, HadoopFsRelation table) {
    List<String> names = columns.stream().map(FileContent::folded).toList();
    Key key = new Key(file.getPath().toString(), file.getLen(), file.getModificationTime(), names);
    FileContent content = REMEMBERED.get(key);
    if (content == null) {
      Configuration conf = confOf(table);
      try {
        content =
            table.fileFormat() instanceof OrcFileFormat
                ? readOrc(file, names, conf)
                : ParquetContent.read(file, names, conf);
      } catch (IOException | RuntimeException unreadable) {
        return Optional.empty();
      }
      REMEMBERED.put(key, content);
    }
    return Optional.of(content);
  }

  public static Configuration confOf(HadoopFsRelation table) {
    return table.sparkSession().sessionState().newHadoopConfWithOptions(table.options());
  }

  public static String folded(String column) {
    return column.toLowerCase(Locale.ROOT);
  }

  public double bytesOf(String column) {
    return columnBytes.getOrDefault(folded(column), 0.0);
  }

  private static FileContent readOrc(FileStatus file, List<String> columns, Configuration conf)
      throws IOException {
    try (Reader reader = OrcFile.createReader(file.getPath(), OrcFile.readerOptions(conf))) {
      Map<String, Double> bytes = new HashMap<>();
      for (String column : reader.getSchema().getFieldNames()) {
        if (columns.contains(folded(column))) {
          bytes.put(folded(column), (double) reader.getRawDataSizeOfColumns(List.of(column)));
        }
      }
      return new FileContent((double) reader.getNumberOfRows(), bytes, Map.of());
    }
  }
}
