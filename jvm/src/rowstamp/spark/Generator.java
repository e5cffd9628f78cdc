package rowstamp.spark;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Nondeterministic;
import org.apache.spark.sql.catalyst.expressions.Uuid;
import scala.collection.Seq;

/**
 * A call that gives each row a new value.
 *
 * <p>Its last child is Spark's own uuid(), which is never computed. The analyzer gives that a new
 * seed wherever it meets it, even when one Column is used twice. So two stamped frames never have
 * equal plans, and Spark does not reuse the shuffle or the cache of one for the other.
 */
public final class Generator extends Call implements Nondeterministic {
  private static final long serialVersionUID = 1;

  /** Spark copies a node through this constructor, by reflection. */
  public Generator(Spec spec, Seq<Expression> children) {
    super(spec, children);
  }

  static Generator unseeded(Spec spec, List<Expression> arguments) {
    List<Expression> children = new ArrayList<>(arguments);
    children.add(new Uuid());
    return new Generator(spec, Shim.seq(children));
  }

  @Override
  List<Expression> arguments() {
    List<Expression> children = super.arguments();
    return children.subList(0, children.size() - 1);
  }

  @Override
  Call with(Seq<Expression> others) {
    return new Generator(spec, others);
  }

  @Override
  public boolean deterministic() {
    return false;
  }

  @Override
  public boolean stateful() {
    return true;
  }

  @Override
  public Object evalInternal(InternalRow row) {
    return eval(row);
  }

  // A generator learns of its task when it is first computed, and needs none of these.

  @Override
  public void initializeInternal(int partition) {}

  @Override
  public boolean org$apache$spark$sql$catalyst$expressions$Nondeterministic$$initialized() {
    return true;
  }

  @Override
  public void org$apache$spark$sql$catalyst$expressions$Nondeterministic$$initialized_$eq(
      boolean is) {}
}
