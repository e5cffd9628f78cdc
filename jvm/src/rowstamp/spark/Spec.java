package rowstamp.spark;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;

/** A call without its columns: the function, its literals, and where it runs. */
final class Spec implements Serializable {
  private static final long serialVersionUID = 1;

  /** Stands among the arguments for a column. */
  static final String COLUMN = "{}";

  /** Stands for a constant that Spark computes only later, such as a subquery. */
  static final String LATE = "late";

  final Entry entry;

  /** For each argument, its literal's JSON, or one of the marks above. */
  private final ArrayList<String> arguments;

  /** Whether the literals are among a call's children, as in SQL. Python gives only columns. */
  private final boolean hasLiteralChildren;

  /** Whether the call is one for a {@link Lookahead}. */
  boolean isCounting;

  private final String options;

  /** It may hold a store's password, so nothing shows it. */
  private final String placement;

  Spec(
      Entry entry,
      List<String> arguments,
      boolean hasLiteralChildren,
      String options,
      String placement) {
    this.entry = entry;
    this.arguments = new ArrayList<>(arguments);
    this.hasLiteralChildren = hasLiteralChildren;
    this.options = options;
    this.placement = placement;
  }

  boolean isLate() {
    return arguments.contains(LATE);
  }

  boolean isColumn(int child) {
    return !hasLiteralChildren || arguments.get(child).equals(COLUMN);
  }

  /** The columns among a call's arguments. */
  List<Expression> columns(List<Expression> given) {
    List<Expression> columns = new ArrayList<>();
    for (int at = 0; at < given.size(); at++) {
      if (isColumn(at)) {
        columns.add(given.get(at));
      }
    }
    return columns;
  }

  /** The call for request.rs. Any late constant among the arguments must be known by now. */
  String json(List<Expression> given) {
    List<String> known = new ArrayList<>(arguments);
    for (int at = 0; at < known.size(); at++) {
      if (known.get(at).equals(LATE)) {
        known.set(at, literal(given.get(at)));
      }
    }
    return Json.object(
        "function",
        Json.text(entry.name),
        "arguments",
        Json.array(known),
        "options",
        options,
        "placement",
        Json.text(placement));
  }

  /** The JSON of a constant's value. */
  static String literal(Expression constant) {
    return literal(constant.eval(null), constant.dataType());
  }

  private static String literal(Object value, DataType type) {
    if (value == null) {
      return "null";
    }
    if (type instanceof ArrayType) {
      DataType itemType = ((ArrayType) type).elementType();
      List<String> items = new ArrayList<>();
      for (Object item : ((ArrayData) value).toObjectArray(itemType)) {
        items.add(literal(item, itemType));
      }
      return Json.array(items);
    }
    if (type.typeName().matches("byte|short|integer|long")) {
      return value.toString();
    }
    return type.typeName().matches("(string|char|varchar)\\b.*")
        ? Json.text(value.toString())
        : Json.object("type", Json.text(type.simpleString()));
  }

  @Override
  public boolean equals(Object other) {
    if (!(other instanceof Spec)) {
      return false;
    }
    Spec that = (Spec) other;
    return entry.name.equals(that.entry.name)
        && arguments.equals(that.arguments)
        && hasLiteralChildren == that.hasLiteralChildren
        && isCounting == that.isCounting
        && options.equals(that.options)
        && Objects.equals(placement, that.placement);
  }

  @Override
  public int hashCode() {
    return Objects.hash(entry.name, arguments);
  }

  @Override
  public String toString() {
    return entry.name;
  }
}
