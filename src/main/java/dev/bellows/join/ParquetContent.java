package dev.bellows.join;

import java.io.IOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.parquet.HadoopReadOptions;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Dictionary;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;

/** The rows of a Parquet file and a bound on its decoded columns, from footer and dictionaries. */
record ParquetContent(double rows, Map<String, Double> columnBytes) {
  private record Key(String path, long length, long modified, List<String> columns) {}

  private static final int REMEMBERED_FILES = 1000;

  /** Values that share a prefix store it once, and no metadata says how long it is. */
  private static final int PREFIX_EXPANSION = 200;

  private static final Map<Key, ParquetContent> REMEMBERED =
      Collections.synchronizedMap(
          new LinkedHashMap<>() {
            @Override
            protected boolean removeEldestEntry(Map.Entry<Key, ParquetContent> eldest) {
              return size() > REMEMBERED_FILES;
            }
          });

  /** Empty if the file cannot be read, which is for the scan to report or to ignore. */
  static Optional<ParquetContent> of(
      FileStatus file, List<String> columns, HadoopFsRelation table) {
    Key key =
        new Key(
            file.getPath().toString(),
            file.getLen(),
            file.getModificationTime(),
            columns.stream().map(ParquetContent::folded).toList());
    ParquetContent content = REMEMBERED.get(key);
    if (content == null) {
      Configuration conf =
          table.sparkSession().sessionState().newHadoopConfWithOptions(table.options());
      try (ParquetFileReader reader =
          ParquetFileReader.open(
              HadoopInputFile.fromStatus(file, conf),
              HadoopReadOptions.builder(conf, file.getPath()).build())) {
        content = read(reader, key.columns);
      } catch (IOException | RuntimeException unreadable) {
        return Optional.empty();
      }
      REMEMBERED.put(key, content);
    }
    return Optional.of(content);
  }

  double bytesOf(String column) {
    return columnBytes.getOrDefault(folded(column), 0.0);
  }

  private static ParquetContent read(ParquetFileReader reader, List<String> columns)
      throws IOException {
    Map<String, Double> bytes = new HashMap<>();
    for (BlockMetaData rowGroup : reader.getRowGroups()) {
      for (ColumnChunkMetaData chunk : rowGroup.getColumns()) {
        String column = folded(chunk.getPath().toArray()[0]);
        if (columns.contains(column)) {
          bytes.merge(column, decodedBytes(chunk, reader), Double::sum);
        }
      }
      reader.skipNextRowGroup();
    }
    return new ParquetContent((double) reader.getRecordCount(), bytes);
  }

  private static double decodedBytes(ColumnChunkMetaData chunk, ParquetFileReader reader)
      throws IOException {
    double values = (double) chunk.getValueCount();
    double encoded = (double) chunk.getTotalUncompressedSize();
    if (chunk.getPrimitiveType().getPrimitiveTypeName() != PrimitiveTypeName.BINARY) {
      return values * Math.max(Long.BYTES, chunk.getPrimitiveType().getTypeLength());
    }
    int prefixes = chunk.getEncodings().contains(Encoding.DELTA_BYTE_ARRAY) ? PREFIX_EXPANSION : 1;
    return encoded * prefixes + values * (Long.BYTES + longestInDictionary(chunk, reader));
  }

  private static int longestInDictionary(ColumnChunkMetaData chunk, ParquetFileReader reader)
      throws IOException {
    ColumnDescriptor column =
        reader.getFileMetaData().getSchema().getColumnDescription(chunk.getPath().toArray());
    DictionaryPage page = reader.getNextDictionaryReader().readDictionaryPage(column);
    if (page == null) {
      return 0;
    }
    Dictionary dictionary = page.getEncoding().initDictionary(column, page);
    return IntStream.rangeClosed(0, dictionary.getMaxId())
        .map(id -> dictionary.decodeToBinary(id).length())
        .max()
        .orElse(0);
  }

  private static String folded(String column) {
    return column.toLowerCase(Locale.ROOT);
  }
}
