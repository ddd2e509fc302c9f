package dev.bellows.rewrite;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bellows.testing.CapturedLog;
import dev.bellows.testing.Sessions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
  private final SparkSession spark = Sessions.bellows();
  private final Settings settings = Settings.of(spark);

  @ParameterizedTest
  @ValueSource(strings = {"128m", "128MB", "128M", " 128mb\r\n", "128 MB", "134217728"})
  void readsSizesAsPeopleTypeThem(String size) {
    spark.conf().set("spark.bellows.minBytes", size);
    assertThat(settings.minBytes()).isEqualTo(128L << 20);
  }

  @ParameterizedTest
  @ValueSource(strings = {"true", " True ", "TRUE\r"})
  void readsFlagsAsPeopleTypeThem(String flag) {
    spark.conf().set("spark.bellows.dryRun", flag);
    assertThat(settings.dryRun()).isTrue();
  }

  @ParameterizedTest
  @CsvSource({
    "enabled, yes, true or false",
    "dryRun, '', true or false",
    "minBytes, -1, 128MB",
    "minBytes, 1.5g, whole number",
    "minBytes, 99999999999p, 128MB",
    "maxBroadcastSize, lots, auto",
    "targetFileSize, 0, above 0"
  })
  void refusesBadValueByKeyValueAndAcceptedForms(String name, String value, String accepted) {
    String key = "spark.bellows." + name;
    assertThatThrownBy(() -> spark.conf().set(key, value))
        .hasMessageContainingAll(key, "'" + value + "'", accepted);
    assertThat(spark.range(3).count()).isEqualTo(3);
  }

  @Test
  void excludesRulesAndGroupsInAnyCase() {
    spark.sql("SET spark.bellows.excludedRules= Write , unwrapjoinkeycasts,");
    assertThat(RuleName.values())
        .filteredOn(rule -> !settings.isOn(rule))
        .containsExactly(
            RuleName.UnwrapJoinKeyCasts,
            RuleName.ClusterPartitionedWrite,
            RuleName.MergeWriteTasks,
            RuleName.SplitLargeFiles);
  }

  @Test
  void sparkAndTheManualListEverySetting() throws IOException {
    List<Row> listed =
        Sessions.bellows().sql("SET -v").where("key LIKE 'spark.bellows.%'").collectAsList();
    assertThat(listed).extracting(row -> row.getString(0)).hasSameElementsAs(Settings.keys());
    assertThat(listed).allSatisfy(row -> assertThat(row.getString(2)).isNotBlank());
    String manual = Files.readString(Path.of(System.getProperty("basedir"), "docs/settings.md"));
    Map<String, String> documented =
        Pattern.compile("(?m)^\\| `(spark\\.bellows\\.\\w+)` \\| (?:`(.*?)`)?")
            .matcher(manual)
            .results()
            .collect(toMap(row -> row.group(1), row -> Objects.toString(row.group(2), "")));
    assertThat(documented).containsOnlyKeys(Settings.keys());
    documented.remove("spark.bellows.version");
    SparkSession untouched = Sessions.stock();
    documented.forEach((key, value) -> assertThat(untouched.conf().get(key)).isEqualTo(value));
    assertThat(RuleName.values()).allSatisfy(rule -> assertThat(manual).contains(rule.name()));
  }

  @Test
  void showsItsVersionAndRefusesAnother() {
    assertThat(spark.sql("SET spark.bellows.version").head().getString(1))
        .matches("\\d+\\.\\d+\\.\\d+.*");
    assertThatThrownBy(() -> spark.conf().set("spark.bellows.version", "9"))
        .hasMessageContaining("spark.bellows.version");
  }

  @Test
  void warnsOnceOfEachMisspellingWithTheNearestName() {
    spark.conf().set("spark.bellows.dryrun", "true");
    spark.conf().set("spark.bellows.excludedRules", "joins,UnwrapJoinKeyCast,write");
    try (CapturedLog log = new CapturedLog()) {
      spark.range(1).collect();
      spark.range(2).collect();
      assertThat(log.lines())
          .filteredOn(line -> line.startsWith("WARN"))
          .satisfiesExactly(
              line -> assertThat(line).contains("'spark.bellows.dryrun'", "'spark.bellows.dryRun'"),
              line -> assertThat(line).contains("'joins'", "'join'"),
              line -> assertThat(line).contains("'UnwrapJoinKeyCast'", "'UnwrapJoinKeyCasts'"));
    }
  }
}
