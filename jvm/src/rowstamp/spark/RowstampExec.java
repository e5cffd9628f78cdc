package rowstamp.spark;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.BindReferences;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.package$AttributeSeq;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.DataType;
import scala.collection.immutable.Seq;

/**
 * The operator that adds the results of calls to its child's rows, which it keeps in order.
 *
 * <p>The child has a blank for each result: a column of NULLs, whose place the result takes.
 */
@SuppressWarnings("serial") // Scala's lists and Spark's types are serializable.
public class RowstampExec extends SparkPlan {
  private static final long serialVersionUID = 1;

  final Seq<Expression> calls;
  final Seq<Attribute> results;

  /** The places of the blanks. Spark renumbers columns when it compares plans, but not these. */
  private final Seq<Integer> blanks;

  final SparkPlan child;

  /** Spark copies a node through this constructor, by reflection. */
  public RowstampExec(
      scala.collection.Seq<Expression> calls,
      scala.collection.Seq<Attribute> results,
      scala.collection.Seq<Integer> blanks,
      SparkPlan child) {
    this.calls = Shim.seq(Shim.<Expression>list(calls));
    this.results = Shim.seq(Shim.<Attribute>list(results));
    this.blanks = Shim.seq(Shim.<Integer>list(blanks));
    this.child = child;
  }

  @Override
  public RDD<InternalRow> doExecute() {
    Job job = job();
    List<Expression> inputs = new ArrayList<>(job.inputs);
    inputs.replaceAll(binder());
    int[] places = places();
    DataType[] types = types();
    RDD<InternalRow> rows = child.execute();
    int width = input().size();
    return rows.mapPartitions(
        Shim.shipped(input -> new Batches(input, width, job, inputs, places, types)),
        true,
        rows.elementClassTag());
  }

  /** Binds an expression to the child's columns. */
  final UnaryOperator<Expression> binder() {
    Object columns = Shim.make(package$AttributeSeq.class, Shim.seq(input()));
    return one ->
        (Expression) Shim.call(BindReferences.class, "bindReference", one, columns, false);
  }

  private int[] places() {
    return Shim.<Integer>list(blanks).stream().mapToInt(Integer::intValue).toArray();
  }

  final Job job() {
    return new Job(Shim.list(calls), Split::isBatched);
  }

  final DataType[] types() {
    return Shim.<Call>list(calls).stream().map(Call::dataType).toArray(DataType[]::new);
  }

  final List<Attribute> input() {
    return Shim.list(Shim.call(child, "output"));
  }

  @Override
  public Seq<Attribute> output() {
    List<Attribute> output = input();
    List<Attribute> filled = Shim.list(results);
    int[] places = places();
    for (int at = 0; at < places.length; at++) {
      output.set(places[at], filled.get(at));
    }
    return Shim.seq(output);
  }

  @Override
  public AttributeSet producedAttributes() {
    return (AttributeSet) Shim.call(AttributeSet.class, "apply", results);
  }

  @Override
  public Partitioning outputPartitioning() {
    return child.outputPartitioning();
  }

  @Override
  public Seq<Expression> outputOrdering() {
    return Shim.seq(Shim.<Expression>list(Shim.call(child, "outputOrdering")));
  }

  // What a case class would have, for both versions of Scala. See Call.

  @Override
  public Seq<SparkPlan> children() {
    return Shim.seq(Collections.singletonList(child));
  }

  public TreeNode withNewChildrenInternal(scala.collection.IndexedSeq<SparkPlan> others) {
    return over(others.iterator().next());
  }

  public TreeNode withNewChildrenInternal(scala.collection.immutable.IndexedSeq<SparkPlan> others) {
    return over(others.iterator().next());
  }

  RowstampExec over(SparkPlan other) {
    return new RowstampExec(calls, results, blanks, other);
  }

  List<Object> elements() {
    return Arrays.asList(calls, results, blanks, child);
  }

  @Override
  public int productArity() {
    return elements().size();
  }

  @Override
  public Object productElement(int index) {
    return elements().get(index);
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof RowstampExec;
  }

  @Override
  public boolean equals(Object other) {
    return canEqual(other) && elements().equals(((RowstampExec) other).elements());
  }

  @Override
  public int hashCode() {
    return elements().hashCode();
  }
}
