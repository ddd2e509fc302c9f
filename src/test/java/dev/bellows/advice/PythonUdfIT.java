package dev.bellows.advice;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.ui.Programs;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Needs the PySpark of the line being built: {@code spark-submit} on the PATH. */
class PythonUdfIT {
  @Test
  void advisesOnTheUdfAndNotOnTheBuiltInFunction() throws Exception {
    Path job = Path.of(System.getProperty("basedir"), "src/test/resources/python_udf.py");
    String output =
        Programs.run(
            List.of(
                "spark-submit",
                "--master",
                "local[2]",
                "--driver-class-path",
                Programs.product(),
                job.toString()));
    assertThat(output.lines().filter(line -> line.startsWith("advice ")))
        .satisfiesExactly(
            builtIn -> assertThat(builtIn).isEqualTo("advice []"),
            udf -> assertThat(udf).contains("Python UDF shout", "1,000 rows", "python_udf.py:"));
  }
}
