package rowstamp.spark;

import org.apache.spark.sql.SparkSessionExtensions;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/** Name this class in spark.sql.extensions to give every session rowstamp's functions. */
public final class Extensions extends AbstractFunction1<SparkSessionExtensions, BoxedUnit> {
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    Rowstamp.buildIn();
    return BoxedUnit.UNIT;
  }
}
