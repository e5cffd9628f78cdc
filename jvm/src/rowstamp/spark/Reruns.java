package rowstamp.spark;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.spark.Partition;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.DeterministicLevel;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import scala.Enumeration$Value;
import scala.collection.Iterator;
import scala.collection.immutable.Seq;

/**
 * Tells Spark's scheduler that a task with a generator gives other rows when it runs again.
 *
 * <p>When a shuffle's files are lost, Spark reruns their writers and only the unfinished readers.
 * With new IDs, rows then go to other readers, so some would arrive twice and some never. Once it
 * knows, Spark reruns all the readers, or fails the job where it cannot take their results back.
 */
final class Reruns extends SparkStrategy {
  private static final String CHECKSUMS = "spark.sql.shuffle.orderIndependentChecksum.";

  /** The node that this strategy has just wrapped, and now leaves to Spark's own. */
  private static final ThreadLocal<LogicalPlan> WRAPPED = new ThreadLocal<>();

  static void guard(SparkSession session) {
    if (Shim.isAtLeast(session, 4, 1)) {
      // Spark notices by itself, from checksums of the shuffled rows. From 4.3 that is its default.
      for (String name : new String[] {"enabled", "enableFullRetryOnMismatch"}) {
        if (!session.conf().get(CHECKSUMS + name).equals("true")) {
          session.conf().set(CHECKSUMS + name, "true");
        }
      }
      return;
    }
    Sessions.plan(session, new Reruns(), true);
  }

  @Override
  public Seq<SparkPlan> apply(LogicalPlan plan) {
    List<SparkPlan> planned = new ArrayList<>();
    if (WRAPPED.get() == plan) {
      WRAPPED.remove();
    } else if (!(plan instanceof Command) && generates(plan)) {
      WRAPPED.set(plan);
      planned.add(new IndeterminateExec(Literal$.MODULE$.apply(true), planLater(plan)));
    }
    return Shim.seq(planned);
  }

  /** Spark plans a scan with the projections and filters above it, so those count as one node. */
  private static boolean generates(LogicalPlan plan) {
    if (Shim.holds(plan, Generator.class::isInstance)) {
      return true;
    }
    LogicalPlan below = isStep(plan) ? Shim.children(plan).get(0) : null;
    return isStep(below) && generates(below);
  }

  private static boolean isStep(LogicalPlan plan) {
    return plan instanceof Project || plan instanceof Filter;
  }

  /** A filter that passes every row, and stays within whole-stage code generation. */
  public static final class IndeterminateExec extends FilterExec {
    private static final long serialVersionUID = 1;

    public IndeterminateExec(Expression always, SparkPlan child) {
      super(always, child);
    }

    @Override
    public RDD<InternalRow> doExecute() {
      return new IndeterminateRdd(super.doExecute());
    }

    @Override
    public Seq<RDD<InternalRow>> inputRDDs() {
      List<RDD<InternalRow>> inputs = Shim.list(Shim.call(child(), "inputRDDs"));
      return Shim.seq(inputs.stream().map(IndeterminateRdd::new).collect(Collectors.toList()));
    }

    @Override
    public FilterExec withNewChildInternal(SparkPlan child) {
      return new IndeterminateExec(condition(), child);
    }
  }

  private static final class IndeterminateRdd extends RDD<InternalRow> {
    private static final long serialVersionUID = 1;

    IndeterminateRdd(RDD<InternalRow> parent) {
      super(parent, parent.elementClassTag());
    }

    @Override
    public Partition[] getPartitions() {
      return firstParent(elementClassTag()).partitions();
    }

    @Override
    public Iterator<InternalRow> compute(Partition partition, TaskContext task) {
      return firstParent(elementClassTag()).iterator(partition, task);
    }

    @Override
    public Enumeration$Value getOutputDeterministicLevel() {
      return DeterministicLevel.INDETERMINATE();
    }
  }
}
