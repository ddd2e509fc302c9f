package dev.bellows.benchmarks.data;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.benchmarks.WithTestbed;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.spark.sql.RowFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SampleDataTest extends WithTestbed {
  @TempDir Path root;

  @Test
  void generatesATableOnce() throws IOException {
    SampleData data = new SampleData(root, 0.001, out);
    data.register(testbed, SampleTable.SALES);
    data.register(testbed, SampleTable.SALES);

    assertThat(printed()).containsOnlyOnce("Generating sales").contains(" 50%", " 100%");
    assertThat(root.resolve("scale-0.001").toFile().list()).containsExactly("sales");
    assertThat(sql("SELECT count(*), count(DISTINCT day), string(max(day)) FROM sales").first())
        .isEqualTo(RowFactory.create(24_000L, 730L, "2026-12-31"));
  }
}
