package dev.bellows.filter;

import java.io.IOException;
import java.io.Serializable;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.orc.OrcFile;
import org.apache.orc.Reader;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.datasources.orc.OrcUtils;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.SerializableConfiguration;
import scala.Function1;
import scala.collection.Iterator;

/**
 * Reads an ORC file without key ranges if it stores a column in another type than the table has.
 * ORC converts such values after it has filtered them, so a range would fail or lose rows.
 */
record OrcTypeGuard(
    Function1<PartitionedFile, Iterator<InternalRow>> pruning,
    Function1<PartitionedFile, Iterator<InternalRow>> plain,
    StructType required,
    Broadcast<SerializableConfiguration> conf)
    implements Function1<PartitionedFile, Iterator<InternalRow>>, Serializable {

  static OrcTypeGuard of(
      Function1<PartitionedFile, Iterator<InternalRow>> pruning,
      Function1<PartitionedFile, Iterator<InternalRow>> plain,
      StructType required,
      Configuration conf,
      SparkSession session) {
    JavaSparkContext context = JavaSparkContext.fromSparkContext(session.sparkContext());
    return new OrcTypeGuard(
        pruning, plain, required, context.broadcast(new SerializableConfiguration(conf)));
  }

  @Override
  public Iterator<InternalRow> apply(PartitionedFile split) {
    return (hasTheTablesTypes(split) ? pruning : plain).apply(split);
  }

  private boolean hasTheTablesTypes(PartitionedFile split) {
    try (Reader file =
        OrcFile.createReader(split.toPath(), OrcFile.readerOptions(conf.value().value()))) {
      return Arrays.stream(OrcUtils.toCatalystSchema(file.getSchema()).fields())
          .allMatch(
              stored -> Arrays.stream(required.fields()).noneMatch(read -> conflict(stored, read)));
    } catch (IOException | RuntimeException leftToTheReader) {
      return false;
    }
  }

  private static boolean conflict(StructField stored, StructField read) {
    return stored.name().equalsIgnoreCase(read.name())
        && KeyOrder.isKnownFor(read.dataType())
        && !stored.dataType().equals(read.dataType());
  }
}
