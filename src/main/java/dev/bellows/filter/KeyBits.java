package dev.bellows.filter;

import java.io.Serializable;
import java.util.Arrays;

/**
 * A Bloom filter of one bit a key. Neighbouring keys get neighbouring bits, so it is exact for a
 * dense run and stays in the cache on ordered rows. Spark's own takes several times as long to ask.
 */
final class KeyBits implements Serializable {
  private static final long serialVersionUID = 1;

  /** Lets through about one other key in 32, or fewer. */
  private static final int BITS_PER_KEY = 32;

  private static final int MIN_ADDRESS_BITS = 17;

  /** 16 MiB. */
  private static final int MAX_ADDRESS_BITS = 27;

  private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

  private final int addressBits;
  private final long[] words;

  KeyBits(long keys) {
    int needed = Long.SIZE - Long.numberOfLeadingZeros(keys * BITS_PER_KEY);
    this.addressBits = Math.max(MIN_ADDRESS_BITS, Math.min(MAX_ADDRESS_BITS, needed));
    this.words = new long[(1 << addressBits) / Long.SIZE];
  }

  void add(long key) {
    int bit = bitOf(key);
    words[bit >>> 6] |= 1L << bit;
  }

  /** For a filter that was sized alike. */
  void addAll(KeyBits other) {
    Arrays.setAll(words, i -> words[i] | other.words[i]);
  }

  boolean mayContain(long key) {
    int bit = bitOf(key);
    return (words[bit >>> 6] & (1L << bit)) != 0;
  }

  /** The low bits, shifted by a hash of the high ones. */
  private int bitOf(long key) {
    long shift = ((key >>> addressBits) * GOLDEN_RATIO) >>> (Long.SIZE - addressBits);
    return (int) (key + shift) & ((1 << addressBits) - 1);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof KeyBits bits && Arrays.equals(words, bits.words);
  }

  @Override
  public int hashCode() {
    return words.length;
  }
}
