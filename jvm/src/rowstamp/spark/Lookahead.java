package rowstamp.spark;

import java.util.Arrays;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;

/**
 * Computes rows of integers whose last one mostly counts up, as the IDs of a pinned frame do.
 *
 * <p>It guesses the next rows and computes them in one batch. A guess is used only for a row that
 * equals it, so any rows get the right results. The function must have a result for every row, and
 * all of one size.
 */
final class Lookahead implements Function<UnsafeRow, byte[]> {
  private static final int MOST_ROWS = 1024;
  private static final long BYTES = Platform.BYTE_ARRAY_OFFSET;

  private final Kernel kernel;

  /** The first guess's words. Each later one has a last word that is greater by one. */
  private long[] first = {};

  private int guesses;
  private int used;
  private byte[] rows = {};
  private byte[] results;

  private int resultSize;

  Lookahead(Kernel kernel) {
    this.kernel = kernel;
  }

  @Override
  public byte[] apply(UnsafeRow row) {
    long guess = guessOf(row);
    if (guess < 0 || guess >= guesses) {
      guessFrom(row);
      guess = 0;
    }
    used++;
    int start = Results.HEADER + (int) guess * resultSize;
    return Arrays.copyOfRange(results, start, start + resultSize);
  }

  private long guessOf(UnsafeRow row) {
    int last = first.length - 1;
    for (int at = 0; at < last; at++) {
      if (word(row, at) != first[at]) {
        return -1;
      }
    }
    return last < 0 ? -1 : word(row, last) - first[last];
  }

  /** Guesses the more, the more of the last guesses were used. A filter may leave few rows. */
  private void guessFrom(UnsafeRow row) {
    guesses = Math.max(1, Math.min(4 * used, MOST_ROWS));
    used = 0;
    int size = row.getSizeInBytes();
    first = new long[size / 8];
    Arrays.setAll(first, at -> word(row, at));
    int bytes = guesses * (Results.HEADER + size);
    rows = rows.length < bytes ? new byte[bytes] : rows;
    long to = BYTES;
    for (int guess = 0; guess < guesses; guess++) {
      Platform.putLong(rows, to, size);
      for (long word : first) {
        Platform.putLong(rows, to += 8, word);
      }
      Platform.putLong(rows, to, first[first.length - 1] + guess);
      to += 8;
    }
    results = kernel.computeAll(rows, bytes, guesses);
    resultSize = Platform.getInt(results, BYTES);
  }

  private static long word(UnsafeRow row, int at) {
    return Platform.getLong(row.getBaseObject(), row.getBaseOffset() + 8L * at);
  }
}
