package rowstamp.spark;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.spark.Partition;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.DeterministicLevel;
import org.apache.spark.rdd.RDD;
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
 * The checksums with which Spark 4.1 can notice this by itself do not cover the shuffles of RDDs.
 */
final class Reruns extends SparkStrategy {
  /** The node that this strategy has just wrapped, and now leaves to Spark's own. */
  private static final ThreadLocal<LogicalPlan> WRAPPED = new ThreadLocal<>();

  /** The running tasks whose stage Spark knows to be indeterminate. */
  private static final Set<TaskContext> KNOWN = ConcurrentHashMap.newKeySet();

  /** Refuses a task whose plan lacks this strategy's step, whatever kept it out. */
  static void require(TaskContext task, String generator) {
    if (!KNOWN.contains(task)) {
      throw new IllegalStateException(
          generator
              + ": this plan has no Indeterminate step, so Spark could lose rows if it ran this"
              + " task again. Set spark.sql.extensions=rowstamp.spark.Extensions, or call"
              + " register_all on this session. If the step is still missing, another extension has"
              + " planned the call: make the column with stamp(df), which needs no such step");
    }
  }

  @Override
  public Seq<SparkPlan> apply(LogicalPlan plan) {
    List<SparkPlan> planned = new ArrayList<>();
    if (WRAPPED.get() == plan) {
      WRAPPED.remove();
    } else if (!(plan instanceof Command) && (generates(plan) || isTopRows(plan))) {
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

  /** Spark also makes one operator of a limit, a projection and a sort. */
  private static boolean isTopRows(LogicalPlan plan) {
    LogicalPlan below = plan;
    while (below.nodeName().matches("ReturnAnswer|GlobalLimit|LocalLimit|Offset")) {
      below = Shim.children(below).get(0);
    }
    return below instanceof Project
        && Shim.holds(below, Generator.class::isInstance)
        && Shim.children(below).get(0).nodeName().equals("Sort");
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

    /** Generated code would take apart the rows that our operator has just finished. */
    @Override
    public boolean supportCodegen() {
      return !(child() instanceof RowstampExec);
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
      if (KNOWN.add(task)) {
        task.addTaskCompletionListener(ended -> KNOWN.remove(task));
      }
      return firstParent(elementClassTag()).iterator(partition, task);
    }

    @Override
    public Enumeration$Value getOutputDeterministicLevel() {
      return DeterministicLevel.INDETERMINATE();
    }
  }
}
