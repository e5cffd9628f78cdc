package rowstamp.spark;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.WeakHashMap;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkStrategy;
import scala.Option;
import scala.Tuple2;

/** What a call needs of the session that it is used in. */
final class Sessions {
  private static final Set<Object> HAVE_JAR = Collections.newSetFromMap(new WeakHashMap<>());

  /** The jar's path, if it was loaded into a running driver and executors may not have it. */
  static volatile String jarToShip;

  private Sessions() {}

  /**
   * Readies the session that is analysing a call. A Column can be used in any session, so this
   * cannot be done when the Column is made.
   */
  static void prepare(boolean forGenerator) {
    Option<SparkSession> active = SparkSession.getActiveSession();
    if (active.isEmpty()) {
      return;
    }
    if (jarToShip != null) {
      ship(active.get());
    }
    plan(active.get(), new Batching(), false);
    if (forGenerator) {
      plan(active.get(), new Reruns(), true);
    }
  }

  /** Adds a strategy to the session's planner, unless it has one of that class. */
  private static synchronized void plan(
      SparkSession session, SparkStrategy strategy, boolean first) {
    List<Object> strategies = Shim.list(Shim.call(session.experimental(), "extraStrategies"));
    if (strategies.stream().noneMatch(strategy.getClass()::isInstance)) {
      strategies.add(first ? 0 : strategies.size(), strategy);
      Shim.call(session.experimental(), "extraStrategies_$eq", Shim.seq(strategies));
    }
  }

  static synchronized void ship(SparkSession session) {
    if (!HAVE_JAR.contains(session)) {
      // From 4.0 a session's queries see only its own jars, and a frame's RDD only the context's.
      if (HAVE_JAR.add(session.sparkContext())) {
        session.sparkContext().addJar(jarToShip);
      }
      if (Shim.isAtLeast(session, 4, 0)) {
        Shim.call(session, "addArtifact", jarToShip);
      }
      HAVE_JAR.add(session);
    }
  }

  /**
   * The text of a call's placement, which says what node, run and store it has. It starts from the
   * adopted one, if Python gave one.
   */
  static String place(SparkSession session, Entry entry, String adopted) {
    // Not from SQLConf.get(), which inside a stored view lacks these settings.
    List<String> settings = new ArrayList<>();
    for (Tuple2<String, String> one : Shim.<Tuple2<String, String>>list(session.conf().getAll())) {
      if (one._1().toLowerCase(Locale.ROOT).startsWith("spark.rowstamp.")) {
        Collections.addAll(settings, one._1(), Json.text(one._2()));
      }
    }
    return Library.ask(
        "place",
        "function",
        Json.text(entry.name),
        "application",
        Json.text(session.sparkContext().applicationId()),
        "master",
        Json.text(session.sparkContext().master()),
        "settings",
        Json.object(settings.toArray(new String[0])),
        "adopted",
        Json.text(adopted))[0];
  }
}
