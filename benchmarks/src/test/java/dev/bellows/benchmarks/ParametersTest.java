package dev.bellows.benchmarks;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ParametersTest {
  @AfterEach
  void restore() {
    System.setProperty("scale", "1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "-1", "big", "NaN", "Infinity", ""})
  void refusesABadScale(String scale) {
    System.setProperty("scale", scale);

    assertThatThrownBy(Parameters::scale)
        .hasMessage("-Dscale must be a positive number, not '%s'.", scale);
  }
}
