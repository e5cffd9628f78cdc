package rowstamp.spark;

import java.util.Arrays;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * A call's column that has a dictionary, with the values that were decoded for the call.
 *
 * <p>Spark's own vector copies a value anew for each row that has it. So where Spark also reads the
 * column, this stands in for that vector, and gives the same text to all such rows.
 */
final class Decoded extends AddedVector {
  /** A value of up to this many bytes is copied as two words, which is quicker than a call. */
  static final int SHORT = 16;

  private static final int ENTRIES = 2048;

  private WritableColumnVector vector;
  private WritableColumnVector rowCodes;

  // By the low bits of a value's code. A code of -1 stands for no value.
  private final int[] codes = new int[ENTRIES];
  private final int[] sizes = new int[ENTRIES];
  private final byte[] starts = new byte[SHORT * ENTRIES];
  private final byte[][] values = new byte[ENTRIES][];
  private final UTF8String[] texts = new UTF8String[ENTRIES];

  Decoded(DataType type) {
    super(type);
  }

  /** Forgets all values, as each batch may have another dictionary. */
  void open(WritableColumnVector vector) {
    this.vector = vector;
    rowCodes = vector.getDictionaryIds();
    Arrays.fill(codes, -1);
  }

  /** The entry that now holds the value of a row that is not NULL. */
  int find(int row) {
    int code = rowCodes.getDictId(row);
    if (codes[code & ENTRIES - 1] != code) {
      keep(code, vector.getBinary(row));
    }
    return code & ENTRIES - 1;
  }

  int size(int entry) {
    return sizes[entry];
  }

  /** It may overwrite `SHORT` bytes, however short the value is. */
  void copy(int entry, byte[] bytes, int to) {
    if (sizes[entry] > SHORT) {
      System.arraycopy(values[entry], 0, bytes, to, sizes[entry]);
      return;
    }
    long low = Platform.getLong(starts, Platform.BYTE_ARRAY_OFFSET + SHORT * entry);
    long high = Platform.getLong(starts, Platform.BYTE_ARRAY_OFFSET + SHORT * entry + 8);
    Platform.putLong(bytes, (long) Platform.BYTE_ARRAY_OFFSET + to, low);
    Platform.putLong(bytes, (long) Platform.BYTE_ARRAY_OFFSET + to + 8, high);
  }

  private void keep(int code, byte[] value) {
    int entry = code & ENTRIES - 1;
    codes[entry] = code;
    sizes[entry] = value.length;
    values[entry] = value;
    texts[entry] = null;
    System.arraycopy(value, 0, starts, SHORT * entry, Math.min(value.length, SHORT));
  }

  @Override
  public int numNulls() {
    return vector.numNulls();
  }

  @Override
  public boolean hasNull() {
    return vector.hasNull();
  }

  @Override
  public boolean isNullAt(int row) {
    return vector.isNullAt(row);
  }

  @Override
  public byte[] getBinary(int row) {
    return vector.getBinary(row);
  }

  @Override
  public UTF8String getUTF8String(int row) {
    if (vector.isNullAt(row)) {
      return null;
    }
    int code = rowCodes.getDictId(row);
    int entry = code & ENTRIES - 1;
    if (codes[entry] != code) {
      return vector.getUTF8String(row);
    }
    if (texts[entry] == null) {
      texts[entry] = UTF8String.fromBytes(values[entry]);
    }
    return texts[entry];
  }
}
