package dev.bellows.write;

import static dev.bellows.write.Writes.SPLITS;
import static dev.bellows.write.Writes.anyOrder;
import static dev.bellows.write.Writes.inOrder;
import static dev.bellows.write.Writes.splits;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.rewrite.RuleName;
import dev.bellows.testing.RuleFixture;
import dev.bellows.testing.RuleFixture.Program;
import dev.bellows.testing.Sessions;
import dev.bellows.testing.Tables;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.MapFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.LongAccumulator;
import org.junit.jupiter.api.Test;
import scala.Function1;

class MergeWriteTasksTest {
  private static final String BY_PILOT = "as the first tasks wrote";

  private final RuleFixture rule = Writes.fixture(RuleName.MergeWriteTasks);

  @Test
  void mergesCopyInOrderKeepingSeededValuesAndIds() {
    Writes copy =
        inOrder(
                rule,
                spark ->
                    splits(spark)
                        .selectExpr(
                            "*",
                            "rand(1)",
                            "monotonically_increasing_id()",
                            "spark_partition_id()",
                            "input_file_name()"))
            .applies();
    assertThat(copy.stockFiles()).hasSize(SPLITS);
    assertThat(copy.files()).hasSize(2);
  }

  @Test
  void mergesFullyOnlyIfFilterKeepsAnEvenShare() {
    assertThat(inOrder(rule, spark -> splits(spark).where("amount = 1")).applies().files())
        .hasSize(2);
    // On two tasks, one would do all the work.
    Writes range = inOrder(rule, spark -> splits(spark).where("id < 6000")).applies();
    assertThat(range.evidence()).contains("24 tasks become 11", BY_PILOT);
  }

  @Test
  void sizesTasksByWhatTheFirstOnesWrote() {
    // Each input file gives about 9 KB of text, twice its own size.
    Program wide = spark -> splits(spark).selectExpr("id", "left(md5(string(id)), 12)");
    Writes merged = inOrder(rule.with("spark.bellows.targetFileSize", "32k"), wide).applies();
    assertThat(merged.evidence()).contains(BY_PILOT);
    assertThat(merged.files().subList(3, merged.files().size()))
        .allSatisfy(file -> assertThat(file.length()).isBetween(16_384L, 49_152L));

    Writes left = inOrder(rule.with("spark.bellows.targetFileSize", "10k"), wide);
    assertThat(left.declines(Schedule.FINE_AS_THEY_ARE).files()).hasSize(SPLITS);
  }

  @Test
  void leavesCopyWhoseFilesAreFineWithoutPilot() {
    Writes.atNoCost(rule.with("spark.bellows.targetFileSize", "3k"), Writes::splits)
        .declines(Schedule.FINE_AS_THEY_ARE);
  }

  @Test
  void runsUsersCodeOnceOnEnoughTasksAndUnderItsOwnPartitionId() {
    List<LongAccumulator> calls = new ArrayList<>();
    Writes rdd =
        inOrder(
                rule,
                spark -> {
                  LongAccumulator counter = spark.sparkContext().longAccumulator();
                  calls.add(counter);
                  MapFunction<Long, String> label =
                      id -> {
                        counter.add(1);
                        TaskContext task = TaskContext.get();
                        return id + " in " + task.partitionId() + " of " + task.numPartitions();
                      };
                  return Tables.opaque(
                      spark.range(0, 300, 1, 30).map(label, Encoders.STRING()).toDF());
                })
            .applies();
    assertThat(calls).extracting(LongAccumulator::value).containsExactly(300L, 300L);
    assertThat(rdd.files()).hasSize(3 + 8);
    inOrder(rule, spark -> Tables.opaque(spark.range(0, 40, 1, 4).toDF()))
        .declines(Schedule.FINE_AS_THEY_ARE);
  }

  @Test
  void givesEachPartitionItsOwnCopyOfUsersCode() {
    Random seeded = new Random(1);
    MapFunction<Long, Long> draw = id -> seeded.nextLong();
    inOrder(rule, spark -> spark.range(0, 40, 1, 20).map(draw, Encoders.LONG()).toDF()).applies();
  }

  @Test
  void leavesWhatIsHeldUntilTheTaskEnds() {
    MapFunction<Long, Long> connects =
        id -> {
          Function1<TaskContext, TaskContext> disconnect = task -> task;
          TaskContext.get().addTaskCompletionListener(disconnect);
          return id;
        };
    inOrder(rule, spark -> spark.range(0, 20, 1, 20).map(connects, Encoders.LONG()).toDF())
        .declines(MergeWriteTasks.HOLDS_RESOURCES);
    inOrder(rule.with("spark.sql.sources.useV1SourceList", "csv"), Writes::splits)
        .declines(MergeWriteTasks.HOLDS_RESOURCES);
  }

  @Test
  void leavesTasksThatCarryTheirRows() {
    SparkContext context = Sessions.stock().sparkContext();
    List<String> texts = IntStream.range(0, 20).mapToObj(i -> i + "x".repeat(50_000)).toList();
    JavaRDD<String> rows = new JavaSparkContext(context).parallelize(texts, 20);
    context.conf().set("spark.rpc.message.maxSize", "1");
    try {
      inOrder(rule, spark -> spark.createDataset(rows.rdd(), Encoders.STRING()).toDF())
          .declines(Schedule.CARRY_ROWS);
    } finally {
      context.conf().remove("spark.rpc.message.maxSize");
    }
  }

  @Test
  void leavesTimestampsThatShareFolderWhenClocksGoBack() {
    // The first two hours are both 01:00 on 1 November 2020.
    Program hours =
        spark ->
            spark
                .range(0, 8, 1, 4)
                .selectExpr("id", "timestamp_seconds(1604206800 + 3600 * (id DIV 2)) AS hour");
    anyOrder(rule.with("spark.sql.session.timeZone", "America/New_York"), hours, "hour")
        .declines(MergeWriteTasks.MIXES_ORDER);
  }

  @Test
  void mergesTheLastShufflesPartitions() {
    RuleFixture uncoalesced =
        rule.with("spark.sql.shuffle.partitions", "12")
            .with("spark.sql.adaptive.coalescePartitions.minPartitionSize", "1")
            .with("spark.sql.adaptive.coalescePartitions.minPartitionNum", "24");
    Program totals = spark -> Tables.sales(spark).groupBy("customer").count();
    Writes aggregate = anyOrder(uncoalesced, totals).applies();
    assertThat(aggregate.stockFiles()).hasSize(12);
    assertThat(aggregate.files()).hasSizeLessThanOrEqualTo(2);
    inOrder(uncoalesced, spark -> Tables.sales(spark).orderBy(col("id").desc())).applies();

    anyOrder(uncoalesced.with("spark.sql.adaptive.enabled", "false"), totals)
        .declines(Schedule.USERS_SETTINGS);
    anyOrder(
            uncoalesced,
            spark -> spark.range(900).hint("shuffle_hash").join(spark.range(900), "id"))
        .declines(MergeWriteTasks.HOLDS_RESOURCES);
  }

  @Test
  void runsNoPilotAfterShuffleThatRetryCouldChange() {
    RuleFixture uncoalesced =
        rule.with("spark.sql.shuffle.partitions", "20")
            .with("spark.sql.adaptive.coalescePartitions.minPartitionSize", "1")
            .with("spark.sql.adaptive.coalescePartitions.minPartitionNum", "40");
    anyOrder(
            uncoalesced,
            spark ->
                Tables.opaque(spark.range(0, 400, 1, 2).toDF())
                    .distinct()
                    .selectExpr("explode(array(id, -id))"))
        .declines(Schedule.NO_EVIDENCE);
    String bySum =
        "SELECT explode(array(s, -s)) FROM (SELECT DISTINCT sum(id / 2) AS s"
            + " FROM range(0, 400, 1, 2) GROUP BY id % 200)";
    anyOrder(uncoalesced, spark -> spark.sql(bySum)).declines(Schedule.NO_EVIDENCE);
  }

  @Test
  void mergesUnderTheSortOfPartitionedWrite() {
    Writes constant =
        anyOrder(rule, spark -> splits(spark).withColumn("day", expr("7")), "day").applies();
    assertThat(constant.files()).hasSize(2);
    Writes scattered =
        anyOrder(
            rule.with("spark.bellows.excludedRules", "ClusterPartitionedWrite"),
            Writes::splits,
            "shop");
    assertThat(scattered.applies().files()).hasSize(2 * 3);
    anyOrder(rule, spark -> Tables.opaque(Tables.sales(spark)), "quarter")
        .declines(MergeWriteTasks.MIXES_ORDER);
  }

  @Test
  void leavesTheUsersLayout() {
    List<Program> programs =
        List.of(
            spark -> fewRows(spark).sortWithinPartitions(col("id").desc()).cache().where("id > 1"),
            spark -> fewRows(spark).sortWithinPartitions(col("id").desc()).localCheckpoint(),
            spark -> Tables.opaque(fewRows(spark).coalesce(2)),
            spark -> fewRows(spark).repartition(3, col("id")).selectExpr("id + 1"),
            spark -> fewRows(spark).limit(1000));
    programs.forEach(rows -> anyOrder(rule, rows).declines(WriteRewrite.USERS_LAYOUT));
  }

  @Test
  void writesEmptyOutputWithItsHeader() {
    for (String none : List.of("amount % 2 = 5", "false")) {
      Writes empty =
          Writes.of(
              rule,
              (spark, path) -> splits(spark).where(none).write().option("header", true).csv(path));
      assertThat(Writes.lines(empty.bellows())).containsExactly(":id,shop,amount");
    }
  }

  @Test
  void changesNothingInDryRunBelowFloorOrWithoutPlannedWrites() {
    Writes dry = inOrder(rule.with("spark.bellows.dryRun", "true"), Writes::splits);
    assertThat(dry.files()).hasSize(SPLITS);
    assertThat(dry.result().decisions().get(0).reason()).endsWith(MergeWriteTasks.MAY_MERGE.text());
    assertThat(inOrder(rule.with("spark.bellows.minBytes", "16m"), Writes::splits).files())
        .hasSize(SPLITS);
    inOrder(
            rule.with("spark.sql.optimizer.plannedWrite.enabled", "false"),
            MergeWriteTasksTest::fewRows)
        .declines(WriteRewrite.NOT_PLANNED);
  }

  private static Dataset<Row> fewRows(SparkSession spark) {
    return spark.range(0, 40, 1, 4).toDF();
  }
}
