package rowstamp.spark;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.ReturnAnswer;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import scala.Option;
import scala.collection.Iterator;
import scala.collection.immutable.Seq;

/**
 * Plans a projection so that its calls get many rows at a time, as the kernels were made for.
 *
 * <p>One projection computes the calls' columns, a {@link RowstampExec} adds their results, and
 * another projection does the rest. Elsewhere, as in a filter, a call gets one row at a time.
 */
final class Batching extends SparkStrategy {
  /**
   * Spark's expressions that always compute their children. Under any other, such as CASE WHEN, a
   * call must not see the rows that it was meant to be spared, as one may be an error.
   */
  private static final String EAGER =
      "Alias|Base64|Cast|Concat|ConcatWs|CreateArray|CreateNamedStruct|GetStructField|Hex|Lower|Upper";

  /** The whole of the plan that this thread is planning. Spark shows it to each strategy first. */
  private static final ThreadLocal<WeakReference<LogicalPlan>> ROOT = new ThreadLocal<>();

  @Override
  public Seq<SparkPlan> apply(LogicalPlan plan) {
    if (plan instanceof ReturnAnswer) {
      ROOT.set(new WeakReference<>(plan));
    }
    SparkPlan batched = plan instanceof Project ? batched(plan, () -> mayReadAhead(plan)) : null;
    return Shim.seq(batched == null ? Collections.emptyList() : Collections.singletonList(batched));
  }

  /**
   * A continuous stream must not wait for a batch to fill. And input_file_name() gives the file
   * that the scan is at, which would no longer be the row's.
   */
  private static boolean mayReadAhead(LogicalPlan project) {
    LogicalPlan root = ROOT.get() == null ? null : ROOT.get().get();
    return root != null
        && !project.isStreaming()
        && !SparkSession.active().conf().get("spark.rowstamp.batch", "true").trim().equals("false")
        && Shim.exists(root, node -> node == project)
        && !Shim.exists(
            root, node -> Shim.holds(node, one -> one.prettyName().startsWith("input_file_")));
  }

  /** Null if the projection has no call to batch, or batches are not allowed. */
  private SparkPlan batched(LogicalPlan project, BooleanSupplier isAllowed) {
    Split split = new Split();
    List<Expression> above = Shim.list(Shim.call(project, "projectList"));
    above.replaceAll(one -> Shim.exists(one, Call.class::isInstance) ? split.takeCalls(one) : one);
    if (split.results.isEmpty() || !isAllowed.getAsBoolean()) {
      return null;
    }
    for (Expression rest : above) {
      for (Attribute used : Shim.<Attribute>list(rest.references())) {
        if (!split.results.contains(used)) {
          split.passUp(used);
        }
      }
    }
    List<Expression> below = new ArrayList<>(split.below.values());
    LogicalPlan input = Shim.make(Project.class, Shim.seq(below), Shim.children(project).get(0));
    SparkPlan rows = batched(input, () -> true);
    if (rows == null) {
      Object planner = Shim.call(SparkSession.active().sessionState(), "planner");
      rows = (SparkPlan) ((Iterator<?>) Shim.call(planner, "plan", input)).next();
    }
    relink(rows, input, project);
    SparkPlan batches = new RowstampExec(Shim.seq(split.calls), Shim.seq(split.results), rows);
    return Shim.make(ProjectExec.class, Shim.seq(above), batches);
  }

  /**
   * Adaptive execution finds a finished stage's place in the query by its logical node, and plans
   * for ever if that is not there. So no operator may stand for the lower projection.
   */
  private static void relink(SparkPlan operator, LogicalPlan from, LogicalPlan to) {
    if (operator.logicalLink().isEmpty() || operator.logicalLink().get() == from) {
      operator.setLogicalLink(to);
    }
    Shim.children(operator).forEach(child -> relink(child, from, to));
  }

  private static final class Split {
    /** The lower projection, by the ID of a column or by the expression that it computes. */
    final Map<Object, Expression> below = new LinkedHashMap<>();

    /** The calls, over the lower projection's columns, and the columns of their results. */
    final List<Expression> calls = new ArrayList<>();

    final List<Attribute> results = new ArrayList<>();

    /** The expression with each call that can be batched replaced by its result. */
    Expression takeCalls(Expression expression) {
      if (expression instanceof Call && isBatched((Call) expression)) {
        Call call = overColumns((Call) expression);
        if (!call.deterministic() || !calls.contains(call)) {
          calls.add(call);
          results.add(named(call).toAttribute());
        }
        return results.get(calls.lastIndexOf(call));
      }
      boolean isEager = expression.getClass().getSimpleName().matches(EAGER);
      return isEager ? withChildren(expression, this::takeCalls) : expression;
    }

    /**
     * Most generators are quicker without a batch. One that draws from a store takes it, so as to
     * draw no more numbers than there are rows.
     */
    private static boolean isBatched(Call call) {
      if (call.spec.isLate() || call.spec.isCounting) {
        return false;
      }
      if (call.inner() != null) {
        return isBatched(call.inner());
      }
      return call.deterministic() || call.spec.entry.drawsFromStore;
    }

    private Call overColumns(Call call) {
      if (call instanceof Generator) {
        return call;
      }
      List<Expression> arguments = call.arguments();
      for (int at = 0; at < arguments.size(); at++) {
        if (call.spec.isColumn(at)) {
          arguments.set(
              at, call.inner() == null ? passUp(arguments.get(at)) : overColumns(call.inner()));
        }
      }
      return call.with(Shim.seq(arguments));
    }

    /** The lower projection's column for an expression. */
    Attribute passUp(Expression expression) {
      if (expression instanceof Attribute) {
        below.putIfAbsent(((Attribute) expression).exprId(), expression);
        return (Attribute) expression;
      }
      return ((Alias) below.computeIfAbsent(expression, same -> named(expression))).toAttribute();
    }

    private static Alias named(Expression expression) {
      Object id = Shim.call(NamedExpression.class, "newExprId");
      Object none = Shim.seq(Collections.emptyList());
      return Shim.make(
          Alias.class, expression, expression.prettyName(), id, none, Option.apply(null), none);
    }

    private static Expression withChildren(Expression parent, UnaryOperator<Expression> change) {
      List<Expression> children = Shim.children(parent);
      children.replaceAll(change);
      return (Expression) Shim.call(parent, "withNewChildren", Shim.seq(children));
    }
  }
}
