package dev.bellows.benchmarks.measure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.benchmarks.WithTestbed;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ResultsTest extends WithTestbed {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          (1), (2), (2)                           | (2), (1), (2)
          ('a', 0.1D + 0.2D), ('b', NULL)         | ('b', NULL), ('a', 0.3D)
          (0.1D + 0.2D, 1D), (0.3D, 2D)           | (0.3D, 1D), (0.1D + 0.2D, 2D)
          (array(struct(0.1D + 0.2D)), X'01')     | (array(struct(0.3D)), X'01')
          (map('k', 0.1D + 0.2D), double('NaN'))  | (map('k', 0.3D), double('NaN'))
          """)
  void ignoresOrderAndLastDigits(String expected, String actual) {
    assertThat(difference(expected, actual)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          (1), (1)             | (1)                 | 2 rows against 1
          (1), (1), (2)        | (1), (2), (2)       | row ['1'] against ['2']
          (1)                  | (1L)                | bigint
          (100.00D)            | (100.001D)          | 100.001
          (double('Infinity')) | (1D)                | Infinity
          (1D, 2D), (3D, 4D)   | (1D, 4D), (3D, 2D)  | with # =
          ('null')             | (string(NULL))      | ['null'] against [null]
          (array(1, 2))        | (array(2, 1))       | ['2', '1']
          """)
  void saysWhatDiffers(String expected, String actual, String message) {
    assertThat(difference(expected, actual)).get().asString().contains(message);
  }

  private static Optional<String> difference(String expected, String actual) {
    return Results.difference(sql("VALUES " + expected), sql("VALUES " + actual));
  }
}
