package rowstamp.spark;

import java.util.Arrays;
import org.apache.spark.sql.execution.vectorized.OffHeapColumnVector;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;

/** Copies of some rows of Spark's vectors, as vectors.rs reads them. Whole rows may follow. */
final class VectorBlock extends RowBlock {
  /** More than one row that take this much are to be given again in smaller lots. */
  private static final int MOST_BYTES = 8 << 20;

  private static final int SLOT_DIGITS = 18;

  /** How a vector's values are read. */
  enum Kind {
    BOOLEAN,
    BYTE,
    SHORT,
    INT,
    LONG,
    FLOAT,
    DOUBLE,
    DECIMAL,
    TEXT,
    BINARY;

    static boolean isVarying(Kind kind) {
      return kind == TEXT || kind == BINARY;
    }

    /** Null for a type that comes only in rows. */
    static Kind of(DataType type) {
      if (type instanceof DecimalType) {
        return ((DecimalType) type).precision() <= SLOT_DIGITS ? DECIMAL : null;
      }
      switch (type.typeName()) {
        case "boolean":
          return BOOLEAN;
        case "byte":
          return BYTE;
        case "short":
          return SHORT;
        case "integer":
        case "date":
          return INT;
        case "long":
        case "timestamp":
        case "timestamp_ntz":
          return LONG;
        case "float":
          return FLOAT;
        case "double":
          return DOUBLE;
        case "string":
          return TEXT;
        case "binary":
          return BINARY;
        default:
          return null;
      }
    }
  }

  private int[] rows;
  private int first;
  private int count;

  // Where the parts of the column that is being added start.
  private int flags;
  private int values;

  /** Where each of that column's values starts among them, and where the last ends. */
  private int[] offsets = {};

  /** Empties the block, for vectors' values at that many of the rows, from the first on. */
  void start(int[] rows, int first, int count) {
    this.rows = rows;
    this.first = first;
    this.count = count;
    end = 0;
    offsets = count < offsets.length ? offsets : new int[count + 1];
  }

  private static boolean isSparks(ColumnVector vector) {
    return vector instanceof OnHeapColumnVector || vector instanceof OffHeapColumnVector;
  }

  /** Whether the vector must be added as a {@link Decoded}. */
  static boolean isCoded(ColumnVector vector, Kind kind) {
    return Kind.isVarying(kind)
        && isSparks(vector)
        && ((WritableColumnVector) vector).hasDictionary();
  }

  void add(ColumnVector vector, Kind kind, DataType type) {
    flags = claim(count + 7 & -8);
    if ((isSparks(vector) || vector instanceof Decoded) && !vector.hasNull()) {
      Arrays.fill(bytes, flags, flags + count, (byte) 0);
    } else {
      for (int at = 0; at < count; at++) {
        bytes[flags + at] = (byte) (vector.isNullAt(rows[first + at]) ? 1 : 0);
      }
    }
    if (!Kind.isVarying(kind)) {
      addSlots(vector, kind, type);
      return;
    }
    long offsetsAt = Platform.BYTE_ARRAY_OFFSET + claim(4 * count + 11 & -8);
    values = end;
    // Asking for each value makes an object of it, which takes as long as its digest.
    if (vector instanceof Decoded) {
      addCoded((Decoded) vector);
    } else if (isSparks(vector)) {
      addPlain((WritableColumnVector) vector);
    } else {
      addEach(vector, kind);
    }
    Platform.copyMemory(offsets, Platform.INT_ARRAY_OFFSET, bytes, offsetsAt, 4L * count + 4);
    claim(-end & 7);
  }

  private boolean isValid(int at) {
    return bytes[flags + at] == 0;
  }

  private void addSlots(ColumnVector vector, Kind kind, DataType type) {
    long slots = Platform.BYTE_ARRAY_OFFSET + claim(8 * count);
    for (int at = 0; at < count; at++) {
      long slot = isValid(at) ? slot(vector, kind, type, rows[first + at]) : 0;
      Platform.putLong(bytes, slots + 8L * at, slot);
    }
  }

  private static long slot(ColumnVector vector, Kind kind, DataType type, int row) {
    switch (kind) {
      case BOOLEAN:
        return vector.getBoolean(row) ? 1 : 0;
      case BYTE:
        return vector.getByte(row);
      case SHORT:
        return vector.getShort(row);
      case INT:
        return vector.getInt(row);
      case LONG:
        return vector.getLong(row);
      case FLOAT:
        return Float.floatToRawIntBits(vector.getFloat(row));
      case DOUBLE:
        return Double.doubleToRawLongBits(vector.getDouble(row));
      default:
        return unscaled(vector, (DecimalType) type, row);
    }
  }

  private static long unscaled(ColumnVector vector, DecimalType type, int row) {
    Decimal value = vector.getDecimal(row, type.precision(), type.scale());
    // As Spark does when it writes a row, for a source may give another scale.
    if (!value.changePrecision(type.precision(), type.scale())) {
      throw new IllegalArgumentException(
          "the source gave " + value + " in a column of " + type.simpleString());
    }
    return value.toUnscaledLong();
  }

  /** For any source's vector. Values that lie end to end are copied at once. */
  private void addEach(ColumnVector vector, Kind kind) {
    Object run = null;
    long runStart = 0;
    long runEnd = 0;
    for (int at = 0; at < count; at++) {
      if (isValid(at)) {
        int row = rows[first + at];
        UTF8String value =
            kind == Kind.TEXT
                ? vector.getUTF8String(row)
                : UTF8String.fromBytes(vector.getBinary(row));
        if (value.getBaseObject() != run || value.getBaseOffset() != runEnd) {
          append(run, runStart, runEnd - runStart);
          run = value.getBaseObject();
          runStart = runEnd = value.getBaseOffset();
        }
        runEnd += value.numBytes();
      }
      offsets[at + 1] = end - values + (int) (runEnd - runStart);
    }
    append(run, runStart, runEnd - runStart);
  }

  /** The same for Spark's own vector, which says where its values lie. */
  private void addPlain(WritableColumnVector vector) {
    for (int at = 0; at < count; ) {
      int start = isValid(at) ? vector.getArrayOffset(rows[first + at]) : 0;
      int size = 0;
      // With no call in it, this loop keeps all that it needs in registers.
      for (int before = end - values; at < count; offsets[++at] = before + size) {
        if (isValid(at)) {
          if (vector.getArrayOffset(rows[first + at]) != start + size) {
            break;
          }
          size += vector.getArrayLength(rows[first + at]);
        }
      }
      if (size > 0) {
        int to = claim(size);
        vector.arrayData().getByteBuffer(start, size).get(bytes, to, size);
      }
    }
  }

  private void addCoded(Decoded vector) {
    int to = end;
    // Each row has this much room, so only a longer value must claim more.
    claim(Decoded.SHORT * count);
    for (int at = 0; at < count; at++) {
      if (isValid(at)) {
        int entry = vector.find(rows[first + at]);
        int size = vector.size(entry);
        if (size > Decoded.SHORT) {
          claim(size);
        }
        vector.copy(entry, bytes, to);
        to += size;
      }
      offsets[at + 1] = to - values;
    }
    end = to;
  }

  private void append(Object base, long offset, long size) {
    if (size > 0) {
      int to = claim(Math.toIntExact(size));
      Kernel.copy(base, offset, bytes, Platform.BYTE_ARRAY_OFFSET + to, (int) size);
    }
  }

  @Override
  int claim(int size) {
    if (size > MOST_BYTES - end && count > 1) {
      throw new IllegalStateException("these rows are too large for one block");
    }
    return super.claim(size);
  }
}
