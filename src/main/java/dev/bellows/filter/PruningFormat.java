package dev.bellows.filter;

import dev.bellows.catalyst.Scala;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.orc.OrcConf;
import org.apache.parquet.hadoop.ParquetInputFormat;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.datasources.orc.OrcFileFormat;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.execution.datasources.parquet.ParquetUtils;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.sources.GreaterThan;
import org.apache.spark.sql.sources.GreaterThanOrEqual;
import org.apache.spark.sql.sources.IsNotNull;
import org.apache.spark.sql.sources.IsNull;
import org.apache.spark.sql.sources.LessThan;
import org.apache.spark.sql.sources.LessThanOrEqual;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.LongAccumulator;
import scala.Function1;
import scala.Option;
import scala.collection.Iterator;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;

/**
 * A Parquet or ORC format whose reader is also given the ranges of a join's keys, by which it skips
 * row groups and pages. As the scan's own filters they would show in the plan. It is a Parquet
 * format because Spark converts the rows of those to its own layout, which does no harm to ORC's.
 */
@SuppressWarnings("unchecked") // For vectorTypes, which javac checks with the class.
final class PruningFormat extends ParquetFileFormat {
  private static final long serialVersionUID = 1;

  /** A join's keys as a filter on one stored column. */
  record Range(StructField column, Filter filter) {}

  private final FileFormat format;
  private final transient List<Range> ranges;
  private final transient LongAccumulator emptySplits;

  private PruningFormat(FileFormat format, List<Range> ranges, LongAccumulator emptySplits) {
    this.format = format;
    this.ranges = ranges;
    this.emptySplits = emptySplits;
  }

  /**
   * Spark filters by a column's name even where it reads the column by its id. The setting alone
   * says little, since Delta turns it on for the whole session.
   */
  static boolean serves(FileFormat format, StructField column, SQLConf conf) {
    FileFormat own = unwrapped(format);
    return ReaderLogs.canBeMuted()
        && (own instanceof OrcFileFormat
            ? conf.orcFilterPushDown()
            : own instanceof ParquetFileFormat
                && conf.parquetFilterPushDown()
                && !(conf.parquetFieldIdReadEnabled() && ParquetUtils.hasFieldId(column)));
  }

  static FileFormat of(FileFormat format, Range range, LongAccumulator emptySplits) {
    List<Range> ranges =
        new ArrayList<>(format instanceof PruningFormat earlier ? earlier.ranges : List.of());
    ranges.add(range);
    return new PruningFormat(unwrapped(format), ranges, emptySplits);
  }

  private static FileFormat unwrapped(FileFormat format) {
    return format instanceof PruningFormat pruning ? pruning.format : format;
  }

  @SuppressWarnings("MissingOverride") // Overrides on Scala 2.12.
  public Function1<PartitionedFile, Iterator<InternalRow>> buildReaderWithPartitionValues(
      SparkSession session,
      StructType data,
      StructType partitions,
      StructType required,
      scala.collection.Seq<Filter> filters,
      Map<String, String> options,
      Configuration conf) {
    return buildReaderWithPartitionValues(
        session, data, partitions, required, Scala.seq(Scala.<Filter>list(filters)), options, conf);
  }

  @SuppressWarnings("MissingOverride") // Overrides on Scala 2.13.
  public Function1<PartitionedFile, Iterator<InternalRow>> buildReaderWithPartitionValues(
      SparkSession session,
      StructType data,
      StructType partitions,
      StructType required,
      Seq<Filter> filters,
      Map<String, String> options,
      Configuration conf) {
    Function<Seq<Filter>, Function1<PartitionedFile, Iterator<InternalRow>>> readerWith =
        pushed ->
            format.buildReaderWithPartitionValues(
                session, data, partitions, required, pushed, options, conf);
    boolean isOrc = format instanceof OrcFileFormat;
    if (isOrc && OrcConf.FORCE_POSITIONAL_EVOLUTION.getBoolean(conf)) {
      return readerWith.apply(filters);
    }
    List<Filter> all = Scala.list(filters);
    if (all.stream().allMatch(PruningFormat::isSettledByStatistics)) {
      // Parquet would copy a column's whole dictionary into a set for each end of each range.
      conf.setBoolean(ParquetInputFormat.DICTIONARY_FILTERING_ENABLED, false);
    }
    ranges.forEach(range -> all.add(range.filter()));
    var pruning = new PruningReader(readerWith.apply(Scala.seq(all)), emptySplits);
    List<StructField> guarded =
        ranges.stream()
            .map(Range::column)
            .filter(column -> isOrc || column.dataType() instanceof DecimalType)
            .toList();
    return guarded.isEmpty()
        ? pruning
        : new TypeGuard(
            pruning, readerWith.apply(filters), guarded, isOrc, TypeGuard.share(conf, session));
  }

  /** A dictionary rules out no more row groups for these than their statistics do. */
  private static boolean isSettledByStatistics(Filter filter) {
    return filter instanceof IsNotNull
        || filter instanceof IsNull
        || filter instanceof GreaterThan
        || filter instanceof GreaterThanOrEqual
        || filter instanceof LessThan
        || filter instanceof LessThanOrEqual;
  }

  @Override
  public boolean supportBatch(SparkSession session, StructType schema) {
    return format.supportBatch(session, schema);
  }

  @Override
  @SuppressWarnings("rawtypes") // The kind of Seq differs by Scala version.
  public Option vectorTypes(StructType required, StructType partitions, SQLConf conf) {
    return format.vectorTypes(required, partitions, conf);
  }

  @Override
  public boolean isSplitable(SparkSession session, Map<String, String> options, Path path) {
    return format.isSplitable(session, options, path);
  }

  @Override
  public Seq<StructField> metadataSchemaFields() {
    return Scala.seq(Scala.list(format.metadataSchemaFields()));
  }

  @Override
  public Map<String, Function1<PartitionedFile, Object>> fileConstantMetadataExtractors() {
    return format.fileConstantMetadataExtractors();
  }

  @Override
  public String shortName() {
    return ((DataSourceRegister) format).shortName();
  }

  @Override
  public String toString() {
    return format.toString();
  }
}
