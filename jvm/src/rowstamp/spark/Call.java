package rowstamp.spark;

import java.io.Serializable;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.analysis.TypeCheckResult;
import org.apache.spark.sql.catalyst.analysis.TypeCheckResult$TypeCheckFailure;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import scala.collection.Seq;

/** A call of one of the catalogue's functions, as an expression in Spark's plans. */
public class Call extends Expression implements Serializable {
  private static final long serialVersionUID = 1;

  final Spec spec;

  @SuppressWarnings("serial") // Scala's list is serializable.
  private final scala.collection.immutable.List<Expression> children;

  /**
   * The planner sets this where the call is a whole column of a projection. Spark then keeps no
   * result past its row, as it keeps no value that it read from a row. Inside a lambda it may.
   */
  transient boolean isWholeColumn;

  private transient DataType type;
  private transient Function<InternalRow, Object> interpreter;

  /** Spark copies a node through this constructor, by reflection. */
  public Call(Spec spec, Seq<Expression> children) {
    this.spec = spec.analysed(Shim.list(children));
    this.children = Shim.seq(Shim.<Expression>list(children));
  }

  static Call of(Spec spec, List<Expression> arguments) {
    return spec.entry.isGenerator
        ? Generator.unseeded(spec, arguments)
        : new Call(spec, Shim.seq(arguments));
  }

  List<Expression> arguments() {
    return Shim.list(children);
  }

  List<Expression> columns() {
    return spec.columns(arguments());
  }

  /** The call that is this one's only column, or null. */
  Call inner() {
    List<Expression> columns = columns();
    return columns.size() == 1 && columns.get(0) instanceof Call ? (Call) columns.get(0) : null;
  }

  Call innermost() {
    Call inner = inner();
    return inner == null ? this : inner.innermost();
  }

  /** Whether its results can be made in advance, as they come of a generator with no columns. */
  boolean isGenerating() {
    return innermost() instanceof Generator && innermost().columns().isEmpty();
  }

  Call with(Seq<Expression> others) {
    return new Call(spec, others);
  }

  @Override
  public TypeCheckResult checkInputDataTypes() {
    Sessions.meetActive();
    if (spec.refusal != null) {
      return new TypeCheckResult$TypeCheckFailure(spec.refusal);
    }
    try {
      if (!spec.isLate()) {
        Job.of(this).resultType(SQLConf.get().sessionLocalTimeZone());
      }
      return super.checkInputDataTypes();
    } catch (IllegalArgumentException | IllegalStateException refusal) {
      return new TypeCheckResult$TypeCheckFailure(refusal.getMessage());
    }
  }

  @Override
  public DataType dataType() {
    try {
      if (type == null) {
        type =
            spec.isLate()
                ? DataType.fromJson(spec.entry.usualType)
                : Job.of(this).resultType(Job.ANY_ZONE);
      }
      return type;
    } catch (IllegalArgumentException | IllegalStateException refusal) {
      // The analyzer may ask before it has checked the arguments, and will then report this.
      return DataTypes.NullType;
    }
  }

  /** Always, as for a Python UDF, so that both routes give one schema. */
  @Override
  public boolean nullable() {
    return true;
  }

  @Override
  public boolean foldable() {
    return !spec.entry.isGenerator && arguments().stream().allMatch(Expression::foldable);
  }

  @Override
  public synchronized Object eval(InternalRow row) {
    if (interpreter == null) {
      interpreter = new Evaluation(this).interpreter();
    }
    return interpreter.apply(row);
  }

  @Override
  public ExprCode doGenCode(CodegenContext context, ExprCode result) {
    // Where no column can be NULL, Spark does not clear each row's bits for them.
    boolean isGenerated = (spec.entry.spellsIds ? inner() : this) instanceof Generator;
    ExprCode made =
        isGenerated && isGenerating()
            ? (ExprCode) Shim.call(ExprCode.class, "forNonNullValue", result.value())
            : result;
    made.code_$eq(new Evaluation(this, context).code(context, result));
    return made;
  }

  @Override
  public String nodeName() {
    return spec.entry.name;
  }

  @Override
  public String prettyName() {
    return spec.entry.name;
  }

  @Override
  public String sql() {
    return shown(Expression::sql);
  }

  @Override
  public String toString() {
    return shown(Expression::toString);
  }

  private String shown(Function<Expression, String> show) {
    return arguments().stream()
        .map(show)
        .collect(Collectors.joining(", ", spec.entry.name + "(", ")"));
  }

  // What a case class would have. Scala 2.12 and 2.13 mean different types by Seq and IndexedSeq,
  // so each such method is here for both: children() has the other as its bridge method.

  @Override
  public scala.collection.immutable.Seq<Expression> children() {
    return children;
  }

  public TreeNode withNewChildrenInternal(scala.collection.IndexedSeq<Expression> others) {
    return with(others);
  }

  public TreeNode withNewChildrenInternal(
      scala.collection.immutable.IndexedSeq<Expression> others) {
    return with(others);
  }

  @Override
  public int productArity() {
    return 2;
  }

  @Override
  public Object productElement(int index) {
    return new Object[] {spec, children}[index];
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof Call;
  }

  @Override
  public boolean equals(Object other) {
    return canEqual(other)
        && spec.equals(((Call) other).spec)
        && children.equals(((Call) other).children);
  }

  @Override
  public int hashCode() {
    return 31 * spec.hashCode() + children.hashCode();
  }
}
