package dev.bellows.filter;

import static java.util.stream.Collectors.partitioningBy;

import dev.bellows.catalyst.Scala;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.datasources.FileIndex;
import org.apache.spark.sql.execution.datasources.PartitionDirectory;
import org.apache.spark.sql.types.StructType;
import scala.Option;
import scala.collection.immutable.Seq;

/**
 * A table's files without the partitions that hold none of a join's keys. It also makes a scan
 * unequal to one with other keys or none, so that Spark does not use one for the other.
 */
final class PrunedIndex implements FileIndex {
  /**
   * @param value bound to the partition columns if {@code onPartitions}, else to the data columns
   */
  record Test(Expression value, KeySet keys, boolean onPartitions) {}

  private final FileIndex all;
  private final List<Test> tests;
  private final ScanCounts counts;

  PrunedIndex(FileIndex all, List<Test> tests, ScanCounts counts) {
    this.all = all;
    this.tests = tests;
    this.counts = counts;
  }

  PrunedIndex with(Test test) {
    return new PrunedIndex(all, Stream.concat(tests.stream(), Stream.of(test)).toList(), counts);
  }

  ScanCounts counts() {
    return counts;
  }

  @SuppressWarnings("MissingOverride") // Overrides on Scala 2.12.
  public Seq<PartitionDirectory> listFiles(
      scala.collection.Seq<Expression> onPartitions, scala.collection.Seq<Expression> onData) {
    return listFiles(Scala.seq(Scala.list(onPartitions)), Scala.seq(Scala.list(onData)));
  }

  @SuppressWarnings("MissingOverride") // Overrides on Scala 2.13.
  public Seq<PartitionDirectory> listFiles(Seq<Expression> onPartitions, Seq<Expression> onData) {
    Map<Boolean, List<PartitionDirectory>> byMatch =
        Scala.stream(all.listFiles(onPartitions, onData)).collect(partitioningBy(this::mayMatch));
    List<PartitionDirectory> kept = byMatch.getOrDefault(true, List.of());
    counts.listed(files(kept), files(byMatch.getOrDefault(false, List.of())));
    return Scala.seq(kept);
  }

  private boolean mayMatch(PartitionDirectory partition) {
    return tests.stream()
        .filter(Test::onPartitions)
        .allMatch(test -> test.keys.mayContain(test.value.eval(partition.values())));
  }

  private static long files(List<PartitionDirectory> partitions) {
    return partitions.stream().mapToLong(partition -> partition.files().size()).sum();
  }

  @Override
  public Seq<Path> rootPaths() {
    return Scala.seq(Scala.list(all.rootPaths()));
  }

  @Override
  public String[] inputFiles() {
    return all.inputFiles();
  }

  @Override
  public void refresh() {
    all.refresh();
  }

  @Override
  public long sizeInBytes() {
    return all.sizeInBytes();
  }

  @Override
  public StructType partitionSchema() {
    return all.partitionSchema();
  }

  @Override
  public Option<Object> metadataOpsTimeNs() {
    return all.metadataOpsTimeNs();
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof PrunedIndex index && all.equals(index.all) && tests.equals(index.tests);
  }

  @Override
  public int hashCode() {
    return Objects.hash(all, tests);
  }

  @Override
  public String toString() {
    return all.toString();
  }
}
