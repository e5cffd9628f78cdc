package rowstamp.spark;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import rowstamp.spark.VectorBlock.Kind;
import scala.Option;
import scala.collection.immutable.Seq;

/**
 * The operator that adds the results of calls to a scan's batches, as vectors.
 *
 * <p>A batch cannot drop rows. So with a filter, only the rows that pass get results, and one last
 * vector says which those are.
 */
@SuppressWarnings("serial") // Scala's lists and Spark's types are serializable.
public final class RowstampColumnarExec extends RowstampExec {
  private static final long serialVersionUID = 1;

  /** The filter's condition, or nothing. */
  private final Seq<Expression> filter;

  /** Spark copies a node through this constructor, by reflection. */
  public RowstampColumnarExec(
      scala.collection.Seq<Expression> calls,
      scala.collection.Seq<Attribute> results,
      scala.collection.Seq<Expression> filter,
      SparkPlan child) {
    super(calls, results, Shim.seq(Collections.<Integer>emptyList()), child);
    this.filter = Shim.seq(Shim.<Expression>list(filter));
  }

  @Override
  public boolean supportsColumnar() {
    return true;
  }

  @Override
  public RDD<ColumnarBatch> doExecuteColumnar() {
    Expression condition = Shim.<Expression>list(filter).stream().findFirst().orElse(null);
    ColumnarBatches.Work work = new ColumnarBatches.Work(job(), types(), condition, binder());
    RDD<ColumnarBatch> batches = child.executeColumnar();
    int width = input().size();
    return batches.mapPartitions(
        Shim.shipped(input -> new ColumnarBatches(input, width, work)),
        true,
        batches.elementClassTag());
  }

  @Override
  public Seq<Attribute> output() {
    List<Attribute> output = input();
    output.addAll(Shim.list(results));
    return Shim.seq(output);
  }

  /**
   * With the classes of the scan's vectors, generated code reads them as fast as without us. A
   * call's column may be a {@link Decoded}.
   */
  @Override
  public Option<Seq<String>> vectorTypes() {
    if (child.vectorTypes().isEmpty()) {
      return Option.apply(null);
    }
    List<String> classes = new ArrayList<>(Shim.list(((Option<?>) child.vectorTypes()).get()));
    List<Attribute> columns = input();
    AttributeSet taken = (AttributeSet) Shim.call(AttributeSet.class, "apply", calls);
    for (int at = 0; at < columns.size(); at++) {
      Attribute column = columns.get(at);
      if (taken.contains(column) && Kind.isVarying(Kind.of(column.dataType()))) {
        classes.set(at, ColumnVector.class.getName());
      }
    }
    classes.addAll(Collections.nCopies(Shim.list(results).size(), ColumnVector.class.getName()));
    return Option.apply(Shim.seq(classes));
  }

  @Override
  RowstampExec over(SparkPlan other) {
    return new RowstampColumnarExec(calls, results, filter, other);
  }

  @Override
  List<Object> elements() {
    return Arrays.asList(calls, results, filter, child);
  }
}
