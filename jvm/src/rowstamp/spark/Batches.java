package rowstamp.spark;

import java.util.Arrays;
import java.util.NoSuchElementException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.unsafe.Platform;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;

/** A partition's rows, read ahead in batches, each joined to its results. */
final class Batches extends AbstractIterator<InternalRow> {
  private static final int MOST_ROWS = 960;
  private static final int MOST_BYTES = 256 << 10;

  private final Iterator<InternalRow> input;
  private final Kernel[] kernels;
  private final Results[] results;
  private final UnsafeRow row;
  private final Object[] values;
  private final InternalRow joined;

  /** The batch's rows, each after its size. */
  private byte[] block = new byte[4096];

  private int at;
  private int end;

  /** It starts small, so that a LIMIT reads little more than it needs. */
  private int wantedRows = 15;

  Batches(Iterator<InternalRow> input, int fields, Job[] jobs, DataType[] types) {
    this.input = input;
    kernels = Arrays.stream(jobs).map(Kernel::new).toArray(Kernel[]::new);
    results = Arrays.stream(types).map(Results::new).toArray(Results[]::new);
    row = new UnsafeRow(fields);
    values = new Object[jobs.length];
    joined = new JoinedRow(row, new GenericInternalRow(values));
  }

  @Override
  public boolean hasNext() {
    return at < end || fill();
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    int size = Platform.getInt(block, Platform.BYTE_ARRAY_OFFSET + at);
    row.pointTo(block, Platform.BYTE_ARRAY_OFFSET + at + Results.HEADER, size);
    at += Results.HEADER + size;
    for (int call = 0; call < values.length; call++) {
      values[call] = results[call].next();
    }
    return joined;
  }

  private boolean fill() {
    if (!input.hasNext()) {
      return false;
    }
    at = end = 0;
    int rows = 0;
    do {
      append((UnsafeRow) input.next());
    } while (++rows < wantedRows && end < MOST_BYTES && input.hasNext());
    for (int call = 0; call < kernels.length; call++) {
      results[call].refill(kernels[call].computeAll(block, end, rows));
    }
    wantedRows = Math.min(4 * wantedRows, MOST_ROWS);
    return true;
  }

  private void append(UnsafeRow next) {
    int size = next.getSizeInBytes();
    int needed = Math.addExact(end + Results.HEADER, size);
    if (needed > block.length) {
      block = Arrays.copyOf(block, Math.max(needed, 2 * block.length));
    }
    long to = Platform.BYTE_ARRAY_OFFSET + end;
    Platform.putLong(block, to, size);
    Kernel.copy(next.getBaseObject(), next.getBaseOffset(), block, to + Results.HEADER, size);
    end = needed;
  }
}
