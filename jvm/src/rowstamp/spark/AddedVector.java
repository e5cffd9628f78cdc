package rowstamp.spark;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarMap;
import org.apache.spark.unsafe.types.UTF8String;

/** A vector that {@link ColumnarBatches} puts into a batch. It can only be read. */
abstract class AddedVector extends ColumnVector {
  AddedVector(DataType type) {
    super(type);
  }

  /** A call's results. They are NULL for the rows that the filter turns down. */
  static ColumnVector ofResults(DataType type, ColumnarBatches batches, Results results) {
    return new Value(type, batches, results, Value.WHOLE);
  }

  /** Whether each row passes the filter. */
  static ColumnVector ofSelection(Selection selection) {
    return new AddedVector(DataTypes.BooleanType) {
      @Override
      public int numNulls() {
        return 0;
      }

      @Override
      public boolean isNullAt(int row) {
        return false;
      }

      @Override
      public boolean getBoolean(int row) {
        return selection.passes(row);
      }
    };
  }

  /** A result, or one field of a result that is a struct. */
  private static final class Value extends AddedVector {
    static final int WHOLE = -1;

    private final ColumnarBatches batches;
    private final Results results;
    private final int field;
    private final ColumnVector[] children;

    Value(DataType type, ColumnarBatches batches, Results results, int field) {
      super(type);
      this.batches = batches;
      this.results = results;
      this.field = field;
      children = new ColumnVector[type instanceof StructType ? ((StructType) type).length() : 0];
      Arrays.setAll(
          children,
          at -> new Value(((StructType) type).apply(at).dataType(), batches, results, at));
    }

    private UnsafeRow slots(int row) {
      return results.row(batches.indexOf(row));
    }

    @Override
    public int numNulls() {
      return (int) IntStream.range(0, batches.rows()).filter(this::isNullAt).count();
    }

    @Override
    public boolean isNullAt(int row) {
      int index = batches.indexOf(row);
      return index < 0 || results.isNull(index) || field != WHOLE && slots(row).isNullAt(field);
    }

    @Override
    public boolean getBoolean(int row) {
      return slots(row).getBoolean(Math.max(field, 0));
    }

    @Override
    public int getInt(int row) {
      return slots(row).getInt(Math.max(field, 0));
    }

    @Override
    public long getLong(int row) {
      return slots(row).getLong(Math.max(field, 0));
    }

    @Override
    public double getDouble(int row) {
      return slots(row).getDouble(Math.max(field, 0));
    }

    @Override
    public UTF8String getUTF8String(int row) {
      return field == WHOLE ? results.text(batches.indexOf(row)) : slots(row).getUTF8String(field);
    }

    @Override
    public byte[] getBinary(int row) {
      return field == WHOLE ? results.binary(batches.indexOf(row)) : slots(row).getBinary(field);
    }

    @Override
    public ColumnVector getChild(int at) {
      return children[at];
    }
  }

  @Override
  public void close() {}

  @Override
  public boolean hasNull() {
    return numNulls() > 0;
  }

  // Spark asks a vector only for values of its own type.

  private UnsupportedOperationException otherType() {
    return new UnsupportedOperationException("this vector holds " + dataType().simpleString());
  }

  @Override
  public boolean getBoolean(int row) {
    throw otherType();
  }

  @Override
  public byte getByte(int row) {
    throw otherType();
  }

  @Override
  public short getShort(int row) {
    throw otherType();
  }

  @Override
  public int getInt(int row) {
    throw otherType();
  }

  @Override
  public long getLong(int row) {
    throw otherType();
  }

  @Override
  public float getFloat(int row) {
    throw otherType();
  }

  @Override
  public double getDouble(int row) {
    throw otherType();
  }

  @Override
  public Decimal getDecimal(int row, int precision, int scale) {
    throw otherType();
  }

  @Override
  public UTF8String getUTF8String(int row) {
    throw otherType();
  }

  @Override
  public byte[] getBinary(int row) {
    throw otherType();
  }

  @Override
  public ColumnarArray getArray(int row) {
    throw otherType();
  }

  @Override
  public ColumnarMap getMap(int row) {
    throw otherType();
  }

  @Override
  public ColumnVector getChild(int at) {
    throw otherType();
  }
}
