package rowstamp.spark;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.DataType;
import scala.collection.immutable.Seq;

/** The operator that adds the results of calls to its child's rows, which it keeps in order. */
@SuppressWarnings("serial") // Scala's lists and Spark's types are serializable.
public final class RowstampExec extends SparkPlan {
  private static final long serialVersionUID = 1;

  private final Seq<Expression> calls;
  private final Seq<Attribute> results;
  private final SparkPlan child;

  /** Spark copies a node through this constructor, by reflection. */
  public RowstampExec(
      scala.collection.Seq<Expression> calls,
      scala.collection.Seq<Attribute> results,
      SparkPlan child) {
    this.calls = Shim.seq(Shim.<Expression>list(calls));
    this.results = Shim.seq(Shim.<Attribute>list(results));
    this.child = child;
  }

  @Override
  public RDD<InternalRow> doExecute() {
    List<ExprId> fields = input().stream().map(Attribute::exprId).collect(Collectors.toList());
    List<Call> all = Shim.list(calls);
    Job[] jobs = new Job[all.size()];
    for (int at = 0; at < jobs.length; at++) {
      List<Integer> places =
          all.get(at).innermost().columns().stream()
              .map(column -> fields.indexOf(((Attribute) column).exprId()))
              .collect(Collectors.toList());
      jobs[at] = Job.ofChain(all.get(at)).inRows(fields.size(), places);
    }
    DataType[] types = all.stream().map(Call::dataType).toArray(DataType[]::new);
    RDD<InternalRow> rows = child.execute();
    int width = fields.size();
    return rows.mapPartitions(
        Shim.shipped(input -> new Batches(input, width, jobs, types)),
        true,
        rows.elementClassTag());
  }

  private List<Attribute> input() {
    return Shim.list(Shim.call(child, "output"));
  }

  @Override
  public Seq<Attribute> output() {
    List<Attribute> output = input();
    output.addAll(Shim.list(results));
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
    return new RowstampExec(calls, results, others.iterator().next());
  }

  public TreeNode withNewChildrenInternal(scala.collection.immutable.IndexedSeq<SparkPlan> others) {
    return new RowstampExec(calls, results, others.iterator().next());
  }

  private List<Object> elements() {
    return Arrays.asList(calls, results, child);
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
