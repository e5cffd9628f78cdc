package rowstamp.spark;

import java.util.Arrays;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.LongAccumulator;
import scala.Option;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;
import scala.runtime.AbstractFunction0;

/**
 * A frame's local checkpoint, with its rows in blocks. Spark's own keeps two objects for each row,
 * and spends most of its time weighing and collecting them.
 */
final class Pin {
  private Pin() {}

  /** Computes a DataFrame, and gives one that reads the kept rows. */
  static Object of(Object frame) {
    Object execution = Shim.call(frame, "queryExecution");
    int fields = ((StructType) Shim.call(frame, "schema")).length();
    AbstractFunction0<Object> action =
        new AbstractFunction0<Object>() {
          @Override
          public Object apply() {
            RDD<InternalRow> rows = ((SparkPlan) Shim.call(execution, "executedPlan")).execute();
            LongAccumulator bytes = rows.context().longAccumulator();
            Object kept = Shim.checkpointOf(frame, kept(rows, fields, bytes));
            kept = Shim.noLargerThan(kept, bytes.sum());
            return Shim.call(frame.getClass(), "ofRows", Shim.call(frame, "sparkSession"), kept);
          }
        };
    Option<String> name = Option.apply("localCheckpoint");
    return Shim.call(SQLExecution.class, "withNewExecutionId", execution, name, action);
  }

  private static RDD<InternalRow> kept(RDD<InternalRow> rows, int fields, LongAccumulator bytes) {
    RDD<byte[]> blocks =
        rows.mapPartitions(Shim.shipped(all -> pack(all, bytes)), true, KeptBlocks.BYTES);
    return KeptBlocks.of(blocks)
        .mapPartitions(Shim.shipped(all -> unpack(all, fields)), true, rows.elementClassTag());
  }

  private static Iterator<byte[]> pack(Iterator<InternalRow> rows, LongAccumulator bytes) {
    RowBlock block = new RowBlock();
    return new AbstractIterator<byte[]>() {
      private boolean isSigned;

      @Override
      public boolean hasNext() {
        return !isSigned || rows.hasNext();
      }

      @Override
      public byte[] next() {
        if (!isSigned) {
          isSigned = true;
          return KeptBlocks.signature();
        }
        block.fill(rows);
        bytes.add(block.end);
        return Arrays.copyOf(block.bytes, block.end);
      }
    };
  }

  private static Iterator<InternalRow> unpack(Iterator<byte[]> blocks, int fields) {
    RowBlock block = new RowBlock();
    UnsafeRow row = new UnsafeRow(fields);
    return new AbstractIterator<InternalRow>() {
      @Override
      public boolean hasNext() {
        return block.hasNext() || blocks.hasNext();
      }

      @Override
      public InternalRow next() {
        if (!block.hasNext()) {
          block.wrap(blocks.next());
        }
        block.next(row);
        return row;
      }
    };
  }
}
