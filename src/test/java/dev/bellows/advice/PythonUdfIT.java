package dev.bellows.advice;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.integration.Installed;
import dev.bellows.testing.Programs;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** Run by .ci/integration. It also shows that {@code spark-submit --jars} is a way in. */
class PythonUdfIT {
  @Test
  void advisesOnTheUdfAndNotOnTheBuiltInFunction() throws Exception {
    Path job = Installed.inCheckout("src/test/resources/python_udf.py");
    String output =
        Programs.run(Installed.sparkSubmit("--jars", Installed.jar().toString(), job.toString()));
    assertThat(output.lines().filter(line -> line.startsWith("advice ")))
        .satisfiesExactly(
            builtIn -> assertThat(builtIn).isEqualTo("advice []"),
            udf -> assertThat(udf).contains("Python UDF shout", "1,000 rows", "python_udf.py:"));
  }
}
