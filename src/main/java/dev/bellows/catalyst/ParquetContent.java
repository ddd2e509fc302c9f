package dev.bellows.catalyst;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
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
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/**
 * Bounds the values and the decoded size of a Parquet file's columns, from its footer and
 * dictionaries.
 */
public final class ParquetContent {
  /** Values that share a prefix store it once, and no metadata says how long it is. */
  private static final int PREFIX_EXPANSION = 200;

  private ParquetContent() {}

  public static ParquetFileReader open(FileStatus file, Configuration conf) throws IOException {
    return ParquetFileReader.open(
        HadoopInputFile.fromStatus(file, conf),
        HadoopReadOptions.builder(conf, file.getPath()).build());
  }

  static ColumnDescriptor columnOf(ColumnChunkMetaData chunk, ParquetFileReader reader) {
    return reader.getFileMetaData().getSchema().getColumnDescription(chunk.getPath().toArray());
  }

  static FileContent read(FileStatus file, List<String> columns, Configuration conf)
      throws IOException {
    try (ParquetFileReader reader = open(file, conf)) {
      return read(reader, columns);
    }
  }

  private static FileContent read(ParquetFileReader reader, List<String> columns)
      throws IOException {
    Map<String, Double> bytes = new HashMap<>();
    Map<String, Span> spans = new HashMap<>();
    for (BlockMetaData rowGroup : reader.getRowGroups()) {
      for (ColumnChunkMetaData chunk : rowGroup.getColumns()) {
        String column = FileContent.folded(chunk.getPath().toArray()[0]);
        if (columns.contains(column)) {
          bytes.merge(column, decodedBytes(chunk, reader), Double::sum);
          spanOf(chunk).ifPresent(span -> spans.merge(column, span, Span::covering));
        }
      }
      reader.skipNextRowGroup();
    }
    return new FileContent((double) reader.getRecordCount(), bytes, spans);
  }

  private static Optional<Span> spanOf(ColumnChunkMetaData chunk) {
    boolean inSparksUnit =
        !(chunk.getPrimitiveType().getLogicalTypeAnnotation()
                instanceof TimestampLogicalTypeAnnotation time)
            || time.getUnit() == LogicalTypeAnnotation.TimeUnit.MICROS;
    return inSparksUnit
            && chunk.getPath().size() == 1
            && chunk.getStatistics().hasNonNullValue()
            && chunk.getStatistics().genericGetMin() instanceof Number least
            && chunk.getStatistics().genericGetMax() instanceof Number greatest
        ? Optional.of(new Span(least.doubleValue(), greatest.doubleValue()))
        : Optional.empty();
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
    ColumnDescriptor column = columnOf(chunk, reader);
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
}
