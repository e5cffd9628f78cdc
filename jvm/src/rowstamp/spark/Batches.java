package rowstamp.spark;

import java.util.Arrays;
import java.util.List;
import java.util.NoSuchElementException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.unsafe.Platform;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;

/**
 * A partition's rows, read ahead in batches, each with its results written into its blanks.
 *
 * <p>A row is copied once, as bytes, and only the calls' inputs are read from it.
 */
final class Batches extends AbstractIterator<InternalRow> {
  private static final int MOST_ROWS = 960;
  private static final int MOST_BYTES = 256 << 10;
  private static final int MOST_SPARE = 4096;

  private final Iterator<InternalRow> input;
  private final Kernel kernel;
  private final Results[] results;
  private final int[] blanks;
  private final int fields;
  private final UnsafeRow row;

  /** Computes the inputs. It is null if they are all fields of the row, and are just picked. */
  private final UnsafeProjection computed;

  private final int[] picked;
  private final boolean[] areVarying;

  private final RowBlock rows = new RowBlock();
  private final RowBlock inputs = new RowBlock();
  private int index;

  /** It starts small, so that a LIMIT reads little more than it needs. */
  private int wantedRows = 15;

  /** The bytes that are left free for results after each row, and as many as a row has needed. */
  private int spare;

  private int wantedSpare;

  /** The error of the block, which stands if none of its rows has one alone. */
  private IllegalArgumentException refusal;

  /** The error of the row after the block. A LIMIT may stop before it, so it waits till then. */
  private Exception failure;

  /** The job's inputs are bound to the rows' fields, and the blanks are the results' fields. */
  Batches(
      Iterator<InternalRow> input,
      int fields,
      Job job,
      List<Expression> bound,
      int[] blanks,
      DataType[] types) {
    this.input = input;
    this.fields = fields;
    this.blanks = blanks;
    kernel = new Kernel(job, true);
    results = Arrays.stream(types).map(Results::new).toArray(Results[]::new);
    row = new UnsafeRow(fields);
    computed =
        bound.stream().allMatch(BoundReference.class::isInstance) ? null : Shim.writer(bound);
    picked = new int[bound.size()];
    areVarying = new boolean[bound.size()];
    for (int at = 0; computed == null && at < picked.length; at++) {
      picked[at] = ((BoundReference) bound.get(at)).ordinal();
      areVarying[at] = !UnsafeRow.isFixedLength(bound.get(at).dataType());
    }
  }

  @Override
  public boolean hasNext() {
    return rows.hasNext() || fill();
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    rows.next(row);
    rows.skip(spare);
    if (refusal != null) {
      byte[] alone = inputs.nextAlone();
      compute(alone, alone.length, 1);
      if (!rows.hasNext()) {
        throw refusal;
      }
    }
    int added = 0;
    for (Results result : results) {
      added = Math.addExact(added, result.extraBytes(index));
    }
    byte[] bytes = rows.bytes;
    int start = (int) (row.getBaseOffset() - Platform.BYTE_ARRAY_OFFSET);
    int size = row.getSizeInBytes();
    if (added > spare) {
      wantedSpare = Math.max(wantedSpare, Math.min(added, MOST_SPARE));
      bytes = Arrays.copyOfRange(bytes, start, Math.addExact(start + size, added));
      start = 0;
    }
    for (int call = 0; call < results.length; call++) {
      size = results[call].write(index, bytes, start, size, fields, blanks[call]);
    }
    index++;
    row.pointTo(bytes, Platform.BYTE_ARRAY_OFFSET + start, size);
    return row;
  }

  private boolean fill() {
    if (failure != null) {
      Shim.<RuntimeException>raise(failure);
    }
    if (!input.hasNext()) {
      return false;
    }
    rows.clear();
    inputs.clear();
    spare = wantedSpare;
    int count = 0;
    try {
      do {
        take((UnsafeRow) input.next());
      } while (++count < wantedRows
          && Math.max(rows.end, inputs.end) < MOST_BYTES
          && input.hasNext());
    } catch (Exception ahead) {
      if (count == 0) {
        throw ahead;
      }
      failure = ahead;
    }
    wantedRows = Math.min(4 * wantedRows, MOST_ROWS);
    try {
      compute(inputs.bytes, inputs.end, count);
    } catch (IllegalArgumentException badValue) {
      // A LIMIT may stop before the row that is wrong, so next() computes these one by one.
      refusal = badValue;
    }
    return true;
  }

  private void take(UnsafeRow next) {
    if (computed == null) {
      inputs.append(next, picked, areVarying);
    } else {
      inputs.append(computed.apply(next));
    }
    rows.append(next);
    rows.claim(spare);
  }

  private void compute(byte[] bytes, int size, int count) {
    byte[][] outputs = kernel.computeAll(bytes, size, count);
    for (int call = 0; call < results.length; call++) {
      results[call].refill(outputs[call]);
    }
    index = 0;
  }
}
