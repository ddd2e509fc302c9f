package dev.bellows.filter;

import java.io.IOException;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.orc.OrcFile;
import org.apache.orc.Reader;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.datasources.orc.OrcUtils;
import org.apache.spark.sql.execution.datasources.parquet.ParquetToSparkSchemaConverter;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.SerializableConfiguration;
import scala.Function1;
import scala.collection.Iterator;

/**
 * Reads a file without key ranges if it stores a key in another type than the table has. ORC
 * converts such values after it has filtered them, and Parquet cuts a decimal bound to the stored
 * width, so a range would fail or lose rows.
 */
record TypeGuard(
    Function1<PartitionedFile, Iterator<InternalRow>> pruning,
    Function1<PartitionedFile, Iterator<InternalRow>> plain,
    List<StructField> keys,
    boolean isOrc,
    Broadcast<SerializableConfiguration> conf)
    implements Function1<PartitionedFile, Iterator<InternalRow>>, Serializable {

  static Broadcast<SerializableConfiguration> share(Configuration conf, SparkSession session) {
    return JavaSparkContext.fromSparkContext(session.sparkContext())
        .broadcast(new SerializableConfiguration(conf));
  }

  @Override
  public Iterator<InternalRow> apply(PartitionedFile split) {
    return (hasTheTablesTypes(split) ? pruning : plain).apply(split);
  }

  private boolean hasTheTablesTypes(PartitionedFile split) {
    try {
      StructType stored = isOrc ? orcSchema(split.toPath()) : parquetSchema(split.toPath());
      return keys.stream().allMatch(key -> typesOf(key, stored).equals(List.of(key.dataType())));
    } catch (Exception leftToTheReader) {
      return false;
    }
  }

  private static List<DataType> typesOf(StructField key, StructType stored) {
    return Arrays.stream(stored.fields())
        .filter(field -> field.name().equalsIgnoreCase(key.name()))
        .map(StructField::dataType)
        .toList();
  }

  private StructType orcSchema(Path path) throws IOException {
    try (Reader file = OrcFile.createReader(path, OrcFile.readerOptions(conf.value().value()))) {
      return OrcUtils.toCatalystSchema(file.getSchema());
    }
  }

  private StructType parquetSchema(Path path) throws IOException {
    try (var file = ParquetFileReader.open(HadoopInputFile.fromPath(path, conf.value().value()))) {
      return new ParquetToSparkSchemaConverter(SQLConf.get())
          .convert(file.getFileMetaData().getSchema());
    }
  }
}
