package rowstamp.spark;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import scala.Option;

/** A projection, parted into the calls that can be computed in batches, and the rest. */
final class Split {
  /**
   * Spark's expressions that always compute their children. Under any other, such as CASE WHEN, a
   * call must not see the rows that it was meant to be spared, as one may be an error.
   */
  private static final Pattern EAGER =
      Pattern.compile(
          "Alias|Base64|Cast|Concat|ConcatWs|CreateArray|CreateNamedStruct|GetStructField|Hex"
              + "|Lower|Upper");

  // What a batch saves on a call, in columns that can be copied through it in the same time. A call
  // with no quick way for a single row builds arrays for each.
  private static final int QUICK_CALL_SAVES = 3;
  private static final int OTHER_CALL_SAVES = 50;

  /** The projection, with each of the calls replaced by the column of its result. */
  final List<Expression> above;

  final List<Call> calls = new ArrayList<>();
  final List<Attribute> results = new ArrayList<>();
  private final Map<Call, Attribute> known = new HashMap<>();

  Split(List<Expression> projection) {
    above = new ArrayList<>(projection);
    above.replaceAll(one -> Shim.exists(one, Call.class::isInstance) ? takeCalls(one) : one);
  }

  /**
   * Most generators are quicker without a batch. One that draws from a store takes it, so as to
   * draw no more numbers than there are rows.
   */
  static boolean isBatched(Call call) {
    if (call.spec.isLate()) {
      return false;
    }
    if (call.deterministic() || call.spec.entry.drawsFromStore) {
      return true;
    }
    return !(call instanceof Generator) && call.inner() != null && isBatched(call.inner());
  }

  private Expression takeCalls(Expression expression) {
    if (expression instanceof Call && isBatched((Call) expression)) {
      Call call = (Call) expression;
      return call.deterministic() ? known.computeIfAbsent(call, this::added) : added(call);
    }
    List<Expression> children = Shim.children(expression);
    String name = expression.getClass().getSimpleName();
    if (EAGER.matcher(name).matches()) {
      children.replaceAll(this::takeCalls);
    } else if (name.equals("Coalesce")) {
      children.set(0, takeCalls(children.get(0)));
    } else {
      return expression;
    }
    return (Expression) Shim.call(expression, "withNewChildren", Shim.seq(children));
  }

  private Attribute added(Call call) {
    calls.add(call);
    results.add(named(call, call.prettyName()).toAttribute());
    return results.get(results.size() - 1);
  }

  boolean drawsFromStore() {
    return !calls.stream().allMatch(Call::deterministic);
  }

  /** Whether the calls gain more from batches of rows than it costs to copy the other columns. */
  boolean paysOverRows() {
    return drawsFromStore() || lower().others <= calls.stream().mapToInt(Split::saving).sum();
  }

  private static int saving(Call call) {
    int saving = Job.of(call).isQuickAlone() ? QUICK_CALL_SAVES : OTHER_CALL_SAVES;
    for (Expression column : call.columns()) {
      saving += column instanceof Call && isBatched((Call) column) ? saving((Call) column) : 0;
    }
    return saving;
  }

  /** A column of NULLs, for a result to take the place of. */
  static Alias blank(Attribute result) {
    return named(Literal$.MODULE$.create(null, result.dataType()), "blank");
  }

  /**
   * Each result's place in the projection, if the calls can be computed from its other columns, and
   * it does nothing with a result but name it once. Otherwise null.
   */
  List<Integer> places() {
    List<Integer> places = new ArrayList<>(Collections.nCopies(results.size(), -1));
    Set<ExprId> kept = new HashSet<>();
    for (int at = 0; at < above.size(); at++) {
      Expression column = above.get(at);
      int result = column instanceof Alias ? results.indexOf(Shim.children(column).get(0)) : -1;
      if (result >= 0 && places.get(result) < 0) {
        places.set(result, at);
      } else if (results.stream().anyMatch(column.references()::contains)) {
        return null;
      } else if (column instanceof Attribute) {
        kept.add(((Attribute) column).exprId());
      }
    }
    boolean hasInputs =
        calls.stream()
            .flatMap(call -> Shim.<Attribute>list(call.references()).stream())
            .allMatch(input -> kept.contains(input.exprId()));
    return hasInputs && !drawsFromStore() ? places : null;
  }

  Lower lower() {
    return new Lower();
  }

  static Alias named(Expression expression, String name) {
    Object id = Shim.call(NamedExpression.class, "newExprId");
    Object none = Shim.seq(Collections.emptyList());
    return Shim.make(Alias.class, expression, name, id, none, Option.apply(null), none);
  }

  /** The projection that makes the rows of a batch: the calls' inputs, and what else is needed. */
  final class Lower {
    /** By the ID of a column, or by the expression that it computes. */
    private final Map<Object, Expression> columns = new LinkedHashMap<>();

    /** The calls, over its columns. */
    final List<Expression> calls = new ArrayList<>();

    /** How many of its columns no call takes. */
    final int others;

    private Lower() {
      Split.this.calls.forEach(call -> calls.add(overColumns(call)));
      int inputs = columns.size();
      for (Expression rest : above) {
        Shim.<Attribute>list(rest.references()).forEach(this::passUp);
      }
      results.forEach(result -> columns.remove(result.exprId()));
      others = columns.size() - inputs;
    }

    List<Expression> columns() {
      return new ArrayList<>(columns.values());
    }

    private Call overColumns(Call call) {
      List<Expression> children = Shim.list(call.children());
      int position = 0;
      for (int at = 0, arguments = call.arguments().size(); at < arguments; at++) {
        Expression child = children.get(at);
        if (call.spec.isColumn(at)) {
          boolean isStep = Job.canChain(call, position++, child) && isBatched((Call) child);
          children.set(at, isStep ? overColumns((Call) child) : passUp(child));
        }
      }
      return call.with(Shim.seq(children));
    }

    private Attribute passUp(Expression expression) {
      if (expression instanceof Attribute) {
        columns.putIfAbsent(((Attribute) expression).exprId(), expression);
        return (Attribute) expression;
      }
      Object key = expression.deterministic() ? expression : new Object();
      return ((Alias)
              columns.computeIfAbsent(key, same -> named(expression, expression.prettyName())))
          .toAttribute();
    }
  }
}
