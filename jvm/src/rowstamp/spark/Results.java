package rowstamp.spark;

import java.util.Arrays;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;

/** Makes Spark's values of the results that write.rs describes. */
final class Results {
  /** The bytes before a result, which give its size. */
  static final int HEADER = 8;

  private final DataType type;
  private final boolean isText;
  private final boolean isBinary;
  private final int structFields;

  Results(DataType type) {
    this.type = type;
    isText = type.typeName().equals("string");
    isBinary = type.typeName().equals("binary");
    structFields = type instanceof StructType ? ((StructType) type).length() : 0;
  }

  /** The value may point into the bytes, and Spark may keep it, so they must never change. */
  Object read(byte[] bytes, int start, int size) {
    if (isText) {
      return UTF8String.fromBytes(bytes, start, size);
    }
    if (isBinary) {
      return size == bytes.length ? bytes : Arrays.copyOfRange(bytes, start, start + size);
    }
    UnsafeRow row = new UnsafeRow(Math.max(structFields, 1));
    row.pointTo(bytes, Platform.BYTE_ARRAY_OFFSET + start, size);
    return structFields > 0 ? row : row.get(0, type);
  }
}
