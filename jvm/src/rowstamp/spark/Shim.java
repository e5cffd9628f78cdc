package rowstamp.spark;

import java.io.Serializable;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry$;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExpressionEquals;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.execution.LogicalRDD$;
import scala.Option;
import scala.collection.Iterator;
import scala.collection.immutable.$colon$colon;
import scala.collection.immutable.Nil$;
import scala.math.BigInt;
import scala.runtime.AbstractFunction1;

/** All that differs between the versions of Spark, and between Scala 2.12 and 2.13. */
final class Shim {
  private Shim() {}

  static boolean isAtLeast(SparkSession session, int major, int minor) {
    String[] parts = session.version().split("\\D");
    return 100 * Integer.parseInt(parts[0]) + Integer.parseInt(parts[1]) >= 100 * major + minor;
  }

  /** From 4.2 on, a registry keeps its `builtin` and `session` functions under those names. */
  static FunctionIdentifier identifier(String name, String namespace) {
    boolean isQualified = has(FunctionRegistry$.class, "builtinFunctionIdentifier");
    return new FunctionIdentifier(
        name,
        Option.apply(isQualified ? namespace : null),
        Option.apply(isQualified ? "system" : null));
  }

  /** The plan that reads a frame's kept rows. From 4.3 on it is told that they are a checkpoint. */
  static Object checkpointOf(Object frame, Object rows) {
    return has(LogicalRDD$.class, "fromDataset$default$4")
        ? call(LogicalRDD$.MODULE$, "fromDataset", rows, frame, false, true)
        : call(LogicalRDD$.MODULE$, "fromDataset", rows, frame, false);
  }

  /**
   * Corrects a checkpoint's size. Spark takes it from the plan that made the rows, where a join is
   * as large as the product of its sides, and so would shuffle a large table to meet a few rows.
   */
  static Object noLargerThan(Object checkpoint, long bytes) {
    Object guess = call(checkpoint, "computeStats");
    List<Object> measured = fieldsOf(guess);
    measured.set(0, call(measured.get(0), "min", BigInt.apply(Math.max(bytes, 1))));
    List<Object> fields = fieldsOf(checkpoint);
    // These are its session, its statistics and its constraints.
    List<Object> others = list(call(checkpoint, "otherCopyArgs"));
    others.set(1, Option.apply(make(guess.getClass(), measured.toArray())));
    fields.addAll(others);
    return make(checkpoint.getClass(), fields.toArray());
  }

  private static List<Object> fieldsOf(Object product) {
    return list(call(call(product, "productIterator"), "toList"));
  }

  private static boolean has(Class<?> type, String method) {
    return Arrays.stream(type.getMethods()).anyMatch(one -> one.getName().equals(method));
  }

  static Expression expression(Column column) {
    Class<?> converter = converter();
    return (Expression)
        (converter == null ? call(column, "expr") : call(converter, "expression", column));
  }

  static Column column(Expression expression) {
    Class<?> converter = converter();
    return converter == null
        ? make(Column.class, expression)
        : (Column) call(converter, "column", expression);
  }

  /** From 4.0 on, a Column is no longer an expression in a wrapper. */
  private static Class<?> converter() {
    try {
      return Class.forName("org.apache.spark.sql.classic.ExpressionUtils");
    } catch (ClassNotFoundException before4) {
      return null;
    }
  }

  /** From 4.0 on, the expression of a Column that no frame has met yet claims to be resolved. */
  static boolean isResolved(Expression expression) {
    return !exists(expression, one -> one.nodeName().equals("ColumnNodeExpression"))
        && expression.resolved();
  }

  static <T extends TreeNode> List<T> children(T node) {
    return list(call(node, "children"));
  }

  /** Whether a plan or an expression has such a node, at any depth. */
  static <T extends TreeNode> boolean exists(T tree, Predicate<T> test) {
    return tree.exists(Shim.<T, Boolean>function(test::test));
  }

  /** Whether one node of a plan has such an expression. */
  static boolean holds(LogicalPlan node, Predicate<Expression> test) {
    return Shim.<Expression>list(call(node, "expressions")).stream()
        .anyMatch(one -> exists(one, test));
  }

  /** Whether generated code has already computed an expression, as it is used more than once. */
  static boolean isCommon(CodegenContext context, Expression expression) {
    Object common = call(context, "subExprEliminationExprs");
    return (Boolean) call(common, "contains", new ExpressionEquals(expression));
  }

  /** The statements, in methods that are short enough to be compiled, where Spark allows that. */
  static String inShortMethods(CodegenContext context, List<String> statements) {
    String method = "splitExpressionsWithCurrentInputs";
    Object[] arguments = new Object[6];
    Arrays.setAll(
        arguments,
        at -> at == 0 ? seq(statements) : call(context, method + "$default$" + (at + 1)));
    return (String) call(context, method, arguments);
  }

  /** What writes the values of bound expressions into a row. */
  static UnsafeProjection writer(List<Expression> values) {
    return (UnsafeProjection) call(UnsafeProjection.class, "create", seq(values));
  }

  /** The items of a Scala collection. */
  @SuppressWarnings("unchecked")
  static <T> List<T> list(Object collection) {
    List<T> items = new ArrayList<>();
    Iterator<T> next = ((scala.collection.Iterable<T>) collection).iterator();
    while (next.hasNext()) {
      items.add(next.next());
    }
    return items;
  }

  @SuppressWarnings("unchecked")
  static <T> scala.collection.immutable.List<T> seq(List<? extends T> items) {
    scala.collection.immutable.List<T> seq = (scala.collection.immutable.List<T>) Nil$.MODULE$;
    for (int at = items.size() - 1; at >= 0; at--) {
      seq = new $colon$colon<>(items.get(at), seq);
    }
    return seq;
  }

  static <A, R> AbstractFunction1<A, R> function(Function<A, R> function) {
    return new Wrapper<>(function);
  }

  /** A function for executors. */
  static <A, R> AbstractFunction1<A, R> shipped(Shipped<A, R> function) {
    return new Wrapper<>(function);
  }

  interface Shipped<A, R> extends Function<A, R>, Serializable {}

  private static final class Wrapper<A, R> extends AbstractFunction1<A, R> implements Serializable {
    private static final long serialVersionUID = 1;

    @SuppressWarnings("serial") // It is, if it is shipped.
    private final Function<A, R> function;

    Wrapper(Function<A, R> function) {
      this.function = function;
    }

    @Override
    public R apply(A argument) {
      return function.apply(argument);
    }
  }

  /** Calls the method that takes these arguments: a static one, if the target is a class. */
  static Object call(Object target, String name, Object... arguments) {
    Class<?> type = target instanceof Class ? (Class<?>) target : target.getClass();
    Method method = find(type.getMethods(), name, arguments);
    try {
      return method.invoke(target, arguments);
    } catch (ReflectiveOperationException cause) {
      throw unwrapped(cause);
    }
  }

  /** Puts an item first in a private buffer. Another thread may be reading it, hence the copy. */
  static void prepend(Object owner, String buffer, Object item) {
    try {
      Field field = owner.getClass().getDeclaredField(buffer);
      field.setAccessible(true);
      field.set(owner, call(call(field.get(owner), "clone"), "$plus$eq$colon", item));
    } catch (ReflectiveOperationException cause) {
      throw unwrapped(cause);
    }
  }

  static <T> T make(Class<T> type, Object... arguments) {
    Constructor<?> constructor = find(type.getConstructors(), type.getName(), arguments);
    try {
      return type.cast(constructor.newInstance(arguments));
    } catch (ReflectiveOperationException cause) {
      throw unwrapped(cause);
    }
  }

  private static <T extends Executable> T find(T[] candidates, String name, Object[] arguments) {
    for (T candidate : candidates) {
      boolean fits =
          candidate.getName().equals(name) && candidate.getParameterCount() == arguments.length;
      for (int at = 0; fits && at < arguments.length; at++) {
        Class<?> wanted = candidate.getParameterTypes()[at];
        fits = wanted.isPrimitive() || wanted.isInstance(arguments[at]);
      }
      if (fits) {
        return candidate;
      }
    }
    throw new IllegalStateException(
        "this Spark has no "
            + name
            + " that rowstamp knows; use Apache Spark 3.5 to 4.x, or in PySpark set"
            + " ROWSTAMP_SPARK=python");
  }

  /** Scala throws checked exceptions that nothing declares. */
  @SuppressWarnings("unchecked")
  static <E extends Exception> void raise(Exception failure) throws E {
    throw (E) failure;
  }

  private static RuntimeException unwrapped(ReflectiveOperationException failure) {
    Throwable cause = failure instanceof InvocationTargetException ? failure.getCause() : failure;
    return cause instanceof RuntimeException
        ? (RuntimeException) cause
        : new IllegalStateException(cause.toString(), cause);
  }
}
