package rowstamp.spark;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;

/**
 * A scan's batches, each with one more vector for each result.
 *
 * <p>Results are computed when Spark first reads one, for a window of rows from that one on.
 */
final class ColumnarBatches extends AbstractIterator<ColumnarBatch> {
  // A window has enough rows to fill the digests' lanes, and few enough bytes for a CPU's cache.
  private static final int FEWEST_ROWS = 16;
  private static final int MOST_ROWS = 2112;
  private static final long USUAL_BYTES = 512 << 10;

  /** What an executor needs, with the expressions bound to the scan's columns. */
  static final class Work implements Serializable {
    private static final long serialVersionUID = 1;

    private final Job job;
    private final DataType[] types;

    @SuppressWarnings("serial") // Spark's expressions are serializable.
    private final Expression condition;

    /** The inputs that are read straight from their vectors. */
    private final ArrayList<BoundReference> vectors = new ArrayList<>();

    /** The others, such as a struct or trim(name), which Spark writes into rows. */
    private final ArrayList<Expression> fields = new ArrayList<>();

    Work(Job job, DataType[] types, Expression condition, UnaryOperator<Expression> bind) {
      List<Integer> places = new ArrayList<>();
      for (Expression input : job.inputs.stream().map(bind).collect(Collectors.toList())) {
        if (input instanceof BoundReference && VectorBlock.Kind.of(input.dataType()) != null) {
          places.add(null);
          vectors.add((BoundReference) input);
        } else {
          places.add(fields.size());
          fields.add(input);
        }
      }
      this.job = job.inRows(fields.size(), places);
      this.types = types;
      this.condition = condition == null ? null : bind.apply(condition);
    }
  }

  private final Iterator<ColumnarBatch> input;

  /** How many columns the scan has. Iceberg's batch has one more, if its file has deleted rows. */
  private final int own;

  private final List<BoundReference> vectors;
  private final VectorBlock.Kind[] kinds;
  private final Decoded[] decoded;
  private final UnsafeProjection fields;
  private final Kernel kernel;
  private final Results[] results;
  private final Selection selection;
  private final List<ColumnVector> added = new ArrayList<>();
  private final VectorBlock block = new VectorBlock();

  // The scan's batch, and the vectors of the one that Spark was given for it.
  private ColumnarBatch batch;
  private ColumnVector[] all;

  // The window is this range of the selected rows.
  private int first;
  private int end;
  private int wantedRows = FEWEST_ROWS;

  ColumnarBatches(Iterator<ColumnarBatch> input, int columns, Work work) {
    this.input = input;
    own = columns;
    vectors = work.vectors;
    kinds =
        vectors.stream()
            .map(vector -> VectorBlock.Kind.of(vector.dataType()))
            .toArray(VectorBlock.Kind[]::new);
    decoded = new Decoded[kinds.length];
    fields = work.fields.isEmpty() ? null : Shim.writer(work.fields);
    // A reader may keep values to the end of their batch, which has several windows.
    kernel = new Kernel(work.job, false);
    results = Arrays.stream(work.types).map(Results::new).toArray(Results[]::new);
    selection = new Selection(work.condition);
    for (int at = 0; at < results.length; at++) {
      added.add(AddedVector.ofResults(work.types[at], this, results[at]));
    }
    if (work.condition != null) {
      added.add(AddedVector.ofSelection(selection));
    }
  }

  @Override
  public boolean hasNext() {
    return input.hasNext();
  }

  @Override
  public ColumnarBatch next() {
    batch = input.next();
    selection.select(batch);
    first = end = 0;
    all = new ColumnVector[own + added.size()];
    Arrays.setAll(all, at -> at < own ? batch.column(at) : added.get(at - own));
    for (int at = 0; at < kinds.length; at++) {
      int column = vectors.get(at).ordinal();
      if (VectorBlock.isCoded(all[column], kinds[at])) {
        decoded[at] = decoded[at] == null ? new Decoded(all[column].dataType()) : decoded[at];
        decoded[at].open((WritableColumnVector) all[column]);
        all[column] = decoded[at];
      }
    }
    return new ColumnarBatch(all, batch.numRows());
  }

  int rows() {
    return batch.numRows();
  }

  /** The index of a row's results, which this computes if need be. It is -1 if it has none. */
  int indexOf(int row) {
    int rank = selection.ranks[row];
    if (rank < 0) {
      return -1;
    }
    if (rank >= end || rank < first) {
      moveTo(rank);
    }
    return rank - first;
  }

  /** A LIMIT may stop before a row that is wrong, so only that row itself gives its error. */
  private void moveTo(int rank) {
    while (true) {
      int count = Math.min(wantedRows, selection.count - rank);
      try {
        compute(rank, count);
        first = rank;
        end = rank + count;
        long fitting = count * USUAL_BYTES / Math.max(block.end, 1);
        wantedRows = (int) Math.max(FEWEST_ROWS, Math.min(fitting, MOST_ROWS));
        return;
      } catch (Exception wrongOrTooLarge) {
        boolean isWrong = wrongOrTooLarge instanceof IllegalArgumentException;
        if (count == 1 || count <= 3 && isWrong && areRightAlone(rank + 1, count - 1)) {
          throw wrongOrTooLarge;
        }
        wantedRows = count / 2;
      }
    }
  }

  /** Rows may be wrong only together, as two IDs are that would be cut down to one key. */
  private boolean areRightAlone(int rank, int count) {
    try {
      for (int at = rank; at < rank + count; at++) {
        compute(at, 1);
      }
      return true;
    } catch (IllegalArgumentException wrong) {
      return false;
    }
  }

  private void compute(int rank, int count) {
    block.start(selection.rows, rank, count);
    for (int at = 0; at < kinds.length; at++) {
      BoundReference vector = vectors.get(at);
      block.add(all[vector.ordinal()], kinds[at], vector.dataType());
    }
    for (int at = rank; fields != null && at < rank + count; at++) {
      block.append(fields.apply(batch.getRow(selection.rows[at])));
    }
    byte[][] computed = kernel.computeAll(block.bytes, block.end, count);
    for (int at = 0; at < results.length; at++) {
      results[at].refill(computed[at]);
    }
  }
}
