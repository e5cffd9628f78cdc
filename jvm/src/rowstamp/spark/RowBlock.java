package rowstamp.spark;

import java.util.Arrays;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;
import scala.collection.Iterator;

/** Copies of rows in one array, each after its size in 8 bytes, as runner.rs reads them. */
class RowBlock {
  /** Small enough for a CPU's cache, and for the JVM to treat as an ordinary object. */
  private static final int FULL_BYTES = 128 << 10;

  byte[] bytes = new byte[4096];
  int end;
  private int at;

  void clear() {
    at = end = 0;
  }

  /** Replaces the rows with up to a block's worth from the input, which has one. */
  void fill(Iterator<InternalRow> input) {
    clear();
    do {
      append((UnsafeRow) input.next());
    } while (end < FULL_BYTES && input.hasNext());
  }

  /** Replaces the rows with those that another block had. */
  void wrap(byte[] rows) {
    bytes = rows;
    at = 0;
    end = rows.length;
  }

  boolean hasNext() {
    return at < end;
  }

  /** Points a row at the next one. */
  void next(UnsafeRow row) {
    int size = Platform.getInt(bytes, Platform.BYTE_ARRAY_OFFSET + at);
    row.pointTo(bytes, Platform.BYTE_ARRAY_OFFSET + at + Results.HEADER, size);
    at += Results.HEADER + size;
  }

  void skip(int size) {
    at += size;
  }

  /** The next row, as a block of its own. */
  byte[] nextAlone() {
    int start = at;
    at += Results.HEADER + Platform.getInt(bytes, Platform.BYTE_ARRAY_OFFSET + at);
    return Arrays.copyOfRange(bytes, start, at);
  }

  void append(UnsafeRow row) {
    int size = row.getSizeInBytes();
    long to = Platform.BYTE_ARRAY_OFFSET + (long) claim(Results.HEADER + size);
    Platform.putLong(bytes, to, size);
    Kernel.copy(row.getBaseObject(), row.getBaseOffset(), bytes, to + Results.HEADER, size);
  }

  /** Appends a row of just these fields. Spark's own projection would make an object of each. */
  void append(UnsafeRow row, int[] fields, boolean[] areVarying) {
    long base = Platform.BYTE_ARRAY_OFFSET;
    int start = claim(Results.HEADER + slot(fields.length, fields.length)) + Results.HEADER;
    for (int word = 0; word < slot(fields.length, 0); word += 8) {
      Platform.putLong(bytes, base + start + word, 0);
    }
    for (int field = 0; field < fields.length; field++) {
      long value = row.getLong(fields[field]);
      if (row.isNullAt(fields[field])) {
        bytes[start + field / 8] |= (byte) (1 << field % 8);
      } else if (areVarying[field]) {
        int padded = (int) value + 7 & -8;
        int to = claim(padded);
        long from = row.getBaseOffset() + (value >>> 32);
        Kernel.copy(row.getBaseObject(), from, bytes, base + to, padded);
        value = (long) (to - start) << 32 | (int) value;
      }
      Platform.putLong(bytes, base + start + slot(fields.length, field), value);
    }
    Platform.putLong(bytes, base + start - Results.HEADER, end - start);
  }

  /** Where a field's slot lies in a row of that many fields, after a bit for each NULL. */
  static int slot(int fields, int field) {
    return 8 * ((fields + 63 >> 6) + field);
  }

  /** Lengthens the block, and gives where the new bytes start. They may hold anything. */
  int claim(int size) {
    int start = end;
    end = Math.addExact(start, size);
    if (end > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(end, 2 * bytes.length));
    }
    return start;
  }
}
