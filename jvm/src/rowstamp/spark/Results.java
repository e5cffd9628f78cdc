package rowstamp.spark;

import java.util.Arrays;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeGenerator;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;

/** Makes Spark's values of the results that write.rs describes. */
final class Results {
  /** The bytes before a result, which give its size. */
  static final int HEADER = 8;

  private static final int KEY_BYTES = 16;
  private static final int ID_TEXT_BYTES = 28;

  private final DataType type;
  private final boolean isText;
  private final boolean isBinary;
  private final int structFields;
  private final boolean isVarying;
  private byte[] block = {};
  private int count;
  private int used;

  /** The size that all results of the block have, or -1. */
  private int commonSize;

  /** Where each result starts, if their sizes differ. */
  private int[] starts = {};

  Results(DataType type) {
    this.type = type;
    isText = type.typeName().equals("string");
    isBinary = type.typeName().equals("binary");
    structFields = type instanceof StructType ? ((StructType) type).length() : 0;
    isVarying = isText || isBinary || structFields > 0;
  }

  void refill(byte[] results) {
    block = results;
    commonSize = Platform.getInt(block, Platform.BYTE_ARRAY_OFFSET);
    used = 0;
    if (commonSize >= 0) {
      count = (block.length - HEADER) / commonSize;
      return;
    }
    count = 0;
    for (int at = HEADER; at < block.length; count++) {
      starts = count < starts.length ? starts : Arrays.copyOf(starts, 2 * count + 16);
      starts[count] = at + HEADER;
      at += HEADER + (size(count) + 7 & -8);
    }
  }

  boolean isEmpty() {
    return used == count;
  }

  Object next() {
    int index = used++;
    return isNull(index) ? null : read(block, start(index), size(index));
  }

  boolean isNull(int index) {
    return size(index) < 0;
  }

  UTF8String text(int index) {
    return UTF8String.fromBytes(block, start(index), size(index));
  }

  byte[] binary(int index) {
    if (commonSize != KEY_BYTES) {
      return Arrays.copyOfRange(block, start(index), start(index) + size(index));
    }
    // With its size a constant, a key is made without a call.
    byte[] key = new byte[KEY_BYTES];
    System.arraycopy(block, HEADER + index * KEY_BYTES, key, 0, KEY_BYTES);
    return key;
  }

  /** A struct's fields, or else a row with just the value. Text and binary have no row. */
  UnsafeRow row(int index) {
    return row(block, start(index), size(index));
  }

  /** The bytes that a result adds to a row, beyond its slot. */
  int extraBytes(int index) {
    return isVarying ? size(index) + 7 & -8 : 0;
  }

  /**
   * Writes a result into a field that is NULL, and gives the row's new size. The row starts there
   * in the bytes, and has room after it.
   */
  int write(int index, byte[] bytes, int rowStart, int rowSize, int fields, int field) {
    int size = size(index);
    if (size < 0) {
      return rowSize;
    }
    long from = Platform.BYTE_ARRAY_OFFSET + start(index);
    long row = Platform.BYTE_ARRAY_OFFSET + (long) rowStart;
    long value = (long) rowSize << 32 | size;
    if (!isVarying) {
      value = Platform.getLong(block, from + RowBlock.slot(1, 0));
    } else if (size > 0) {
      // Spark compares rows by their bytes, so the padding must be zero.
      Platform.putLong(bytes, row + rowSize + extraBytes(index) - 8, 0);
      Kernel.copy(block, from, bytes, row + rowSize, size);
    }
    Platform.putLong(bytes, row + RowBlock.slot(fields, field), value);
    bytes[rowStart + field / 8] &= (byte) ~(1 << field % 8);
    return rowSize + extraBytes(index);
  }

  private int start(int index) {
    return commonSize >= 0 ? HEADER + index * commonSize : starts[index];
  }

  private int size(int index) {
    return commonSize >= 0
        ? commonSize
        : Platform.getInt(block, Platform.BYTE_ARRAY_OFFSET + starts[index] - HEADER);
  }

  /** The value may point into the bytes, which must not change while Spark may keep it. */
  Object read(byte[] bytes, int start, int size) {
    if (isText) {
      return UTF8String.fromBytes(bytes, start, size);
    }
    if (isBinary) {
      return size == bytes.length ? bytes : Arrays.copyOfRange(bytes, start, start + size);
    }
    UnsafeRow row = row(bytes, start, size);
    return structFields > 0 ? row : row.get(0, type);
  }

  private UnsafeRow row(byte[] bytes, int start, int size) {
    UnsafeRow row = new UnsafeRow(Math.max(structFields, 1));
    row.pointTo(bytes, Platform.BYTE_ARRAY_OFFSET + start, size);
    return row;
  }

  /** {@link #read} as Java statements that assign to a variable. */
  String code(CodegenContext context, String value, String bytes, String start, String size) {
    String row = context.freshName("row");
    String template =
        "UnsafeRow %5$s = new UnsafeRow(%6$s);"
            + " %5$s.pointTo(%2$s, Platform.BYTE_ARRAY_OFFSET + %3$s, %4$s); %1$s = "
            + (structFields > 0 ? row : CodeGenerator.getValue(row, type, "0"))
            + ";";
    if (isText) {
      // Where the JIT meets only this size, it compiles Spark's copy of the text for a constant.
      template =
          "if (%4$s == %7$s) { %4$s = %7$s; } %1$s = UTF8String.fromBytes(%2$s, %3$s, %4$s);";
    } else if (isBinary) {
      template =
          "%1$s = %4$s == %2$s.length ? %2$s : java.util.Arrays.copyOfRange(%2$s, %3$s, %3$s +"
              + " %4$s);";
    }
    int fields = Math.max(structFields, 1);
    return String.format(template, value, bytes, start, size, row, fields, ID_TEXT_BYTES);
  }
}
