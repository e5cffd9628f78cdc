package rowstamp.spark;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.DataType;

/** What the engine binds: a call with its columns' types, and any calls that take its result. */
final class Job implements Serializable {
  private static final long serialVersionUID = 1;

  /** The session's zone changes no result. It only makes the analyzer refuse some calls. */
  static final String ANY_ZONE = "UTC";

  private final ArrayList<String> calls = new ArrayList<>();
  private final String columns;

  private Job(String columns) {
    this.columns = columns;
  }

  static Job of(Call call) {
    List<String> columns = new ArrayList<>();
    for (Expression column : call.columns()) {
      String name = column instanceof Attribute ? ((Attribute) column).name() : "";
      columns.add(Json.array(Arrays.asList(Json.text(name), column.dataType().json())));
    }
    return new Job(Json.array(columns)).then(call);
  }

  /**
   * The job of a generator, or of a function whose only column is such a job's result, as in
   * id_base64(unique_id()). It needs nothing of a row, so it can make many results at once. For any
   * other call this is null.
   */
  static Job generating(Call call) {
    List<Expression> columns = call.columns();
    if (columns.isEmpty()) {
      return call instanceof Generator ? of(call) : null;
    }
    boolean hasOneCall = columns.size() == 1 && columns.get(0) instanceof Call;
    Job inner = hasOneCall ? generating((Call) columns.get(0)) : null;
    return inner == null ? null : inner.then(call);
  }

  private Job then(Call call) {
    calls.add(call.spec.json(call.arguments()));
    return this;
  }

  /** Throws if the arguments are wrong. */
  DataType resultType(String zone) {
    return DataType.fromJson(Library.ask("type", fields(zone, null))[0]);
  }

  /** The engine's handle for this job in a task, or in none while Spark plans. */
  long open(TaskContext task) {
    Library.load();
    return Native.open(Json.object(fields(ANY_ZONE, task)));
  }

  private String[] fields(String zone, TaskContext task) {
    String where =
        task == null
            ? "null"
            : Json.object(
                "application", Json.text(task.getLocalProperty("spark.app.id")),
                "partition", Integer.toString(task.partitionId()),
                "attempt", Long.toString(task.taskAttemptId()));
    return new String[] {
      "calls", Json.array(calls), "columns", columns, "zone", Json.text(zone), "task", where
    };
  }
}
