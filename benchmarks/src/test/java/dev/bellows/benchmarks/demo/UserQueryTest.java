package dev.bellows.benchmarks.demo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.bellows.benchmarks.WithTestbed;
import dev.bellows.benchmarks.measure.Arm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.spark.sql.RowFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UserQueryTest extends WithTestbed {
  @TempDir Path folder;
  private Path tables;

  @BeforeEach
  void writeTables() throws IOException {
    tables = Files.createDirectory(folder.resolve("my tables [1]"));
    Files.writeString(tables.resolve("Order-Items.CSV"), "id,amount\r\n1,10\r\n1,5\r\n2,7\r\n");
    Files.writeString(tables.resolve("unused.parquet"), "not Parquet");
  }

  @Test
  void readsFilesAndFoldersUnderAwkwardNames() throws IOException {
    Path written = tables.resolve("sales regions");
    sql("SELECT 1 AS id, 'north' AS region")
        .write()
        .partitionBy("region")
        .parquet(written.toString());
    Files.writeString(
        Files.createDirectory(tables.resolve("rates")).resolve("a.csv"), "id,rate\n1,3\n");

    UserQuery query =
        load(
            """
            \uFEFF-- Totals; never DROP TABLE\r
            WITH items AS (SELECT * FROM order_items WHERE id IN (SELECT id FROM `order-items`))\r
            SELECT region, sum(amount * rate) /* taxed */\r
            FROM items JOIN `sales regions` USING (id) JOIN rates USING (id) GROUP BY region;\r
            -- the end\r
            """);

    assertThat(query.untuned(testbed.session(Arm.BELLOWS)).collectAsList())
        .containsExactly(RowFactory.create("north", 45L));
  }

  @Test
  void storesAnyResultAndLeavesTheFolderAlone() throws IOException {
    UserQuery query =
        load(
            "SELECT id, id, NULL, make_interval(id), rand(1) < 2, DATE '1000-01-01'"
                + " FROM order_items");

    assertThat(testbed.difference(testbed.run(query, Arm.STOCK), testbed.run(query, Arm.BELLOWS)))
        .isEmpty();
    assertThat(tables.toFile().list()).containsOnly("Order-Items.CSV", "unused.parquet");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "INSERT INTO order_items VALUES (1, 2)",
        "WITH t AS (SELECT 1, 2) INSERT INTO order_items SELECT * FROM t",
        "FROM order_items INSERT INTO order_items SELECT *",
        "WITH t AS (SELECT 1, 2) FROM t INSERT INTO order_items SELECT *",
        "INSERT OVERWRITE DIRECTORY 'OUT' USING csv SELECT 1",
        "CREATE TABLE t USING csv LOCATION 'OUT' AS SELECT 1",
        "DELETE FROM order_items",
        "DROP VIEW order_items",
        "SET spark.bellows.enabled = false",
        "SELECT TRANSFORM (id) USING 'cat' FROM order_items",
        "WITH t AS (SELECT (SELECT reflect('java.lang.Math', 'abs', 1))) SELECT * FROM t",
      })
  void refusesWhatCouldWrite(String statement) {
    assertThat(refusal(statement)).startsWith("Only a query that reads is run");
  }

  /** Spark 3.5 cannot parse these, so the wording depends on the line. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "BEGIN INSERT OVERWRITE DIRECTORY 'OUT' USING csv SELECT 1; END",
        "EXECUTE IMMEDIATE \"INSERT OVERWRITE DIRECTORY 'OUT' USING csv SELECT 1\"",
        "CALL compact('order_items')",
        "SELECT 1; INSERT OVERWRITE DIRECTORY 'OUT' USING csv SELECT 1",
      })
  void refusesScripts(String script) {
    assertThat(refusal(script)).containsAnyOf("Only a query that reads", "one valid query");
  }

  @ParameterizedTest
  @CsvSource({
    "SELEC 1, PARSE_SYNTAX_ERROR",
    "'', one valid query",
    "SELECT * FROM missing, TABLE_OR_VIEW_NOT_FOUND",
    "SELECT amont FROM order_items, `amont`",
    "SELECT * FROM unused, unused.parquet",
  })
  void explainsBadSql(String query, String explanation) {
    assertThat(refusal(query)).contains(explanation);
  }

  @Test
  void refusesAMissingFolder() {
    tables = folder.resolve("missing");

    assertThat(refusal("SELECT 1")).isEqualTo("There is no folder of tables at " + tables);
  }

  @Test
  void refusesTwoTablesOfOneName() throws IOException {
    Files.writeString(tables.resolve("order_items.csv"), "id\n1\n");

    assertThat(refusal("SELECT * FROM order_items")).endsWith("would be the table order_items.");
  }

  private String refusal(String statement) {
    Path output = folder.resolve("output");
    Throwable refusal = catchThrowable(() -> load(statement.replace("OUT", output.toString())));
    assertThat(refusal).isNotNull();
    assertThat(output).doesNotExist();
    return ErrorLine.of(refusal);
  }

  private UserQuery load(String sql) throws IOException {
    return UserQuery.load(Files.writeString(folder.resolve("query.sql"), sql), tables, testbed);
  }
}
