package rowstamp.spark;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.ReturnAnswer;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.execution.WholeStageCodegenExec;
import org.apache.spark.sql.internal.SQLConf;
import scala.collection.Iterator;
import scala.collection.immutable.Seq;

/**
 * Plans a projection so that its calls get many rows at a time, as the kernels were made for.
 *
 * <p>Over a scan that gives vectors, a {@link RowstampColumnarExec} adds the results. Over rows, a
 * {@link RowstampExec} does, unless writing the other columns again would cost more than it saves.
 * Elsewhere, as in a filter, a call gets one row at a time.
 */
final class Batching extends SparkStrategy {
  /** The whole of the plan that this thread is planning. Spark shows it to each strategy first. */
  private static final ThreadLocal<WeakReference<LogicalPlan>> ROOT = new ThreadLocal<>();

  /** With this setting, Comet makes rows of batches in a way that takes only its own vectors. */
  private static final String COMET_MAKES_ROWS = "spark.comet.exec.columnarToRow.native.enabled";

  /**
   * The nodes that take rows which are written out, and not values from generated code. The root
   * does too, but a join prunes partitions only if its side is planned as it would be at the root.
   */
  private static final Pattern TAKES_ROWS =
      Pattern.compile("AppendData|Overwrite.*|WriteFiles|Sort|Repartition.*|RebalancePartitions");

  @Override
  public Seq<SparkPlan> apply(LogicalPlan plan) {
    if (plan instanceof ReturnAnswer) {
      ROOT.set(new WeakReference<>(plan));
    }
    SparkPlan planned = plan instanceof Project ? planned(plan) : null;
    return Shim.seq(planned == null ? Collections.emptyList() : Collections.singletonList(planned));
  }

  /** Null leaves the projection to Spark. A continuous stream must not wait for a batch to fill. */
  private SparkPlan planned(LogicalPlan project) {
    List<Expression> columns = Shim.list(Shim.call(project, "projectList"));
    for (Expression column : columns) {
      if (column instanceof Alias && Shim.children(column).get(0) instanceof Call) {
        ((Call) Shim.children(column).get(0)).isWholeColumn = true;
      }
    }
    Split split = new Split(columns);
    if (split.calls.isEmpty() || project.isStreaming() || is("spark.rowstamp.batch", "false")) {
      return null;
    }
    // First, as a source may plan queries of its own, each with another root.
    boolean mayReadAhead = mayReadAhead(project);
    boolean isWrittenOut = mayReadAhead && isWrittenOut(project);
    LogicalPlan child = Shim.children(project).get(0);
    SparkPlan scan = isScan(child) ? scan(project, child) : null;
    SparkPlan columnar = scan == null ? null : overVectors(split, scan, project.references());
    if (columnar != null) {
      return projected(split.above, columnar);
    }
    List<Integer> places = isWrittenOut ? split.places() : null;
    if (places != null) {
      return inPlace(split, places, scan == null ? planLater(child) : scan);
    }
    if (mayReadAhead && split.paysOverRows()) {
      return projected(split.above, overRows(split, scan == null ? planLater(child) : scan));
    }
    // A source may do real work when it is planned, so Spark must not plan it again.
    return scan == null ? null : projected(columns, scan);
  }

  private static SparkPlan overVectors(Split split, SparkPlan scan, AttributeSet used) {
    List<Attribute> added = new ArrayList<>(split.results);
    List<Expression> filter = new ArrayList<>();
    SparkPlan source = scan;
    if (scan.getClass() == FilterExec.class && ((FilterExec) scan).condition().deterministic()) {
      filter.add(((FilterExec) scan).condition());
      added.add(Split.named(filter.get(0), "passes").toAttribute());
      // Delta's filter of deleted rows stands on a projection, which adds a column that none uses.
      source = stripped(((FilterExec) scan).child(), used.$plus$plus(filter.get(0).references()));
    }
    if (!source.supportsColumnar() || split.drawsFromStore() || is(COMET_MAKES_ROWS, "true")) {
      return null;
    }
    List<Expression> computed = new ArrayList<>(new Job(split.calls, Split::isBatched).inputs);
    computed.removeIf(Batching::isField);
    computed.addAll(filter);
    if (computed.stream().anyMatch(Batching::readsNestedValue)) {
      return null;
    }
    SparkPlan batches =
        new RowstampColumnarExec(Shim.seq(split.calls), Shim.seq(added), Shim.seq(filter), source);
    // Without generated code Spark would copy every column of every row, even before the filter.
    if (WholeStageCodegenExec.isTooManyFields(SQLConf.get(), batches.schema())) {
      return null;
    }
    return filter.isEmpty() ? batches : new FilterExec(added.get(added.size() - 1), batches);
  }

  /**
   * Spark computes nothing on a vector's array, map or struct before it has copied that into a row.
   * Expressions without generated code, such as filter(), would take a NULL in it for a value.
   */
  private static boolean readsNestedValue(Expression expression) {
    if (isField(expression)) {
      // A user-defined type is spelt as the one that stores it.
      return Shim.call(expression.dataType(), "catalogString").toString().contains("<");
    }
    return Shim.children(expression).stream().anyMatch(Batching::readsNestedValue);
  }

  /** Whether it is a column, or a field of one at any depth. */
  private static boolean isField(Expression expression) {
    return expression instanceof Attribute
        || expression.getClass().getSimpleName().equals("GetStructField")
            && isField(Shim.children(expression).get(0));
  }

  /** Spark writes the projection's own rows, with blanks, so no column is written twice. */
  private static SparkPlan inPlace(Split split, List<Integer> places, SparkPlan rows) {
    List<Expression> columns = new ArrayList<>(split.above);
    List<Attribute> results = new ArrayList<>();
    for (int place : places) {
      Attribute result = ((Alias) columns.get(place)).toAttribute();
      results.add(result);
      columns.set(place, Split.blank(result));
    }
    return new RowstampExec(
        Shim.seq(split.calls), Shim.seq(results), Shim.seq(places), projected(columns, rows));
  }

  private static SparkPlan overRows(Split split, SparkPlan rows) {
    Split.Lower lower = split.lower();
    List<Expression> columns = lower.columns();
    List<Integer> places = new ArrayList<>();
    for (Attribute result : split.results) {
      places.add(columns.size());
      columns.add(Split.blank(result));
    }
    return new RowstampExec(
        Shim.seq(lower.calls), Shim.seq(split.results), Shim.seq(places), projected(columns, rows));
  }

  private static SparkPlan projected(List<Expression> columns, SparkPlan child) {
    return Shim.make(ProjectExec.class, Shim.seq(columns), child);
  }

  private static boolean isScan(LogicalPlan plan) {
    List<LogicalPlan> children = Shim.children(plan);
    return children.isEmpty() || plan instanceof Filter && isScan(children.get(0));
  }

  /** Spark's plan for the scan and its filter. It reads only the columns that are asked of it. */
  private static SparkPlan scan(LogicalPlan project, LogicalPlan child) {
    List<Attribute> read = Shim.list(Shim.call(child, "output"));
    read.removeIf(column -> !project.references().contains(column));
    LogicalPlan input = Shim.make(Project.class, Shim.seq(read), child);
    Object planner = Shim.call(SparkSession.active().sessionState(), "planner");
    SparkPlan scan = (SparkPlan) ((Iterator<?>) Shim.call(planner, "plan", input)).next();
    relink(scan, input, project);
    return stripped(scan, project.references());
  }

  /** The plan without a projection on top that computes none of the columns that are used. */
  private static SparkPlan stripped(SparkPlan plan, AttributeSet used) {
    SparkPlan below = plan instanceof ProjectExec ? Shim.children(plan).get(0) : null;
    return below != null && used.subsetOf(below.outputSet()) ? below : plan;
  }

  /**
   * Adaptive execution finds a finished stage's place in the query by its logical node, and plans
   * for ever if that is not there. So no operator may stand for the projection that we made up.
   */
  private static void relink(SparkPlan operator, LogicalPlan from, LogicalPlan to) {
    if (operator.logicalLink().isEmpty() || operator.logicalLink().get() == from) {
      operator.setLogicalLink(to);
    }
    Shim.children(operator).forEach(child -> relink(child, from, to));
  }

  /** input_file_name() gives the file that the scan is at, which would no longer be the row's. */
  private static boolean mayReadAhead(LogicalPlan project) {
    LogicalPlan root = ROOT.get() == null ? null : ROOT.get().get();
    return root != null
        && Shim.exists(root, node -> node == project)
        && !Shim.exists(
            root, node -> Shim.holds(node, one -> one.prettyName().startsWith("input_file_")));
  }

  private static boolean isWrittenOut(LogicalPlan project) {
    LogicalPlan root = ROOT.get().get();
    return root != null
        && Shim.exists(
            root,
            node ->
                TAKES_ROWS.matcher(node.nodeName()).matches()
                    && Shim.children(node).stream().anyMatch(child -> child == project));
  }

  private static boolean is(String setting, String value) {
    String found = SparkSession.active().conf().get(setting, null);
    return found != null && found.trim().equalsIgnoreCase(value);
  }
}
