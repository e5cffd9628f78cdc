package rowstamp.spark;

import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;

/** Hands out a generator's results one by one, and fetches many at a time. */
final class Reserve implements Function<UnsafeRow, Object> {
  private static final int MOST_ROWS = 1024;

  /**
   * Rows that come more slowly than this get fewer results in advance, to keep their times true.
   */
  private static final long SLOW_NANOS = 50_000_000;

  private final Kernel kernel;
  private final Results results;
  private byte[] block = {};
  private int at;
  private int recentRows;
  private long fetchedAt = System.nanoTime();

  Reserve(Kernel kernel, Results results) {
    this.kernel = kernel;
    this.results = results;
  }

  @Override
  public Object apply(UnsafeRow unused) {
    if (at == block.length) {
      fetch();
    }
    int size = Platform.getInt(block, Platform.BYTE_ARRAY_OFFSET + at);
    int start = at + Results.HEADER;
    at = start + (size + 7 & -8);
    return size < 0 ? null : results.read(block, start, size);
  }

  /** What a task leaves unused is a gap in a sequence, so that is at most an eighth of its rows. */
  private void fetch() {
    if (System.nanoTime() - fetchedAt > SLOW_NANOS) {
      recentRows /= 2;
    }
    int rows = Math.max(1, recentRows / 8);
    block = kernel.generate(rows);
    at = 0;
    recentRows = Math.min(recentRows + rows, 8 * MOST_ROWS);
    fetchedAt = System.nanoTime();
  }
}
