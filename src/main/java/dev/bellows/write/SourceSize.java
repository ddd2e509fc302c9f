package dev.bellows.write;

import static java.util.Comparator.comparingLong;

import dev.bellows.catalyst.Inputs;
import dev.bellows.catalyst.Scala;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.orc.OrcFile;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.FileStatusWithMetadata;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.TextBasedFileFormat;
import org.apache.spark.sql.execution.datasources.orc.OrcFileFormat;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;

/** How much a source holds in the folders that the query reads. */
final class SourceSize {
  /** Assumed for a compressed file that does not say how many rows it has. */
  private static final int COMPRESSION = 5;

  private final LogicalPlan leaf;
  private final List<FileStatus> files;

  SourceSize(Source source) {
    this.leaf = source.leaf();
    this.files =
        Inputs.files(leaf).stream()
            .map(
                table ->
                    table.location().listFiles(Scala.seq(source.onFolders()), Scala.seq(List.of())))
            .flatMap(folders -> Scala.stream(folders))
            .flatMap(folder -> Scala.stream(folder.files()))
            .map(FileStatusWithMetadata::fileStatus)
            .toList();
  }

  /** About what a row of the plan takes in memory. */
  static int rowBytes(LogicalPlan plan) {
    return Long.BYTES + plan.schema().defaultSize();
  }

  long storedBytes() {
    return Inputs.files(leaf).isPresent()
        ? files.stream().mapToLong(FileStatus::getLen).sum()
        : Inputs.knownBytes(leaf);
  }

  /** A row that is wider than its types suggest counts as several. */
  double rows(SparkSession session) {
    Optional<HadoopFsRelation> table = Inputs.files(leaf);
    if (table.isEmpty()) {
      return Scala.optional(leaf.maxRows()).map(rows -> (Long) rows).orElse(Long.MAX_VALUE);
    }
    Configuration conf = session.sessionState().newHadoopConfWithOptions(table.get().options());
    return files.stream()
        .filter(file -> file.getLen() > 0)
        .max(comparingLong(FileStatus::getLen))
        .map(
            file -> Math.max(rowsIn(file, table.get(), conf) / file.getLen(), 1.0 / rowBytes(leaf)))
        .map(rowsPerByte -> rowsPerByte * storedBytes())
        .orElse(0.0);
  }

  /** Columnar files can hold many rows in a byte, so their size alone says little. */
  private double rowsIn(FileStatus file, HadoopFsRelation table, Configuration conf) {
    double ifUncompressed = (double) file.getLen() / rowBytes(leaf);
    try {
      if (table.fileFormat() instanceof ParquetFileFormat) {
        try (var reader = ParquetFileReader.open(HadoopInputFile.fromStatus(file, conf))) {
          return (double) reader.getRecordCount();
        }
      }
      if (table.fileFormat() instanceof OrcFileFormat) {
        try (var reader = OrcFile.createReader(file.getPath(), OrcFile.readerOptions(conf))) {
          return (double) reader.getNumberOfRows();
        }
      }
    } catch (IOException | RuntimeException leftToTheScan) {
      return ifUncompressed * COMPRESSION;
    }
    boolean plainText =
        table.fileFormat() instanceof TextBasedFileFormat
            && new CompressionCodecFactory(conf).getCodec(file.getPath()) == null;
    return plainText ? ifUncompressed : ifUncompressed * COMPRESSION;
  }
}
