package dev.bellows.filter;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeySetTest {
  @ParameterizedTest
  @ValueSource(ints = {10, 1_000, 200_000})
  void keepsEveryKeyAndFewOthersInBoundedSpace(int count) {
    long[] keys = new Random(count).longs(count).toArray();
    KeySet first = KeySet.ofValues(DataTypes.LongType, count);
    KeySet second = KeySet.ofValues(DataTypes.LongType, count);
    for (int i = 0; i < count; i++) {
      (i % 2 == 0 ? first : second).add(keys[i], keys[i]);
    }
    first.addAll(second);
    KeySet all = first.finish();

    assertThat(Arrays.stream(keys).allMatch(all::mayContain)).isTrue();
    assertThat(new Random(0).longs(10_000).filter(all::mayContain).count()).isLessThan(400);
    assertThat(all.ranges().spans()).hasSizeLessThanOrEqualTo(KeyRanges.MAX_RANGES);
  }

  @Test
  void theWidestGapsStayOpen() {
    KeySet keys = KeySet.ofValues(DataTypes.IntegerType, 7);
    List.of(1, 2, 5, 100, 103, Integer.MAX_VALUE, Integer.MIN_VALUE)
        .forEach(key -> keys.add(key, key));
    assertThat(keys.finish().ranges().spans(4))
        .containsExactly(
            new KeyRanges.Span(Integer.MIN_VALUE, Integer.MIN_VALUE),
            new KeyRanges.Span(1, 5),
            new KeyRanges.Span(100, 103),
            new KeyRanges.Span(Integer.MAX_VALUE, Integer.MAX_VALUE));
  }
}
