package rowstamp.spark;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.BasePredicate;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.codegen.GeneratePredicate;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** The rows of a batch that pass a filter. Only those get results. */
final class Selection {
  /** The first `count` are the rows that pass, in order. */
  int[] rows = {};

  int count;

  /** Each row's place among those, or -1. */
  int[] ranks = {};

  private final List<Expression> conditions = new ArrayList<>();
  private BasePredicate compiled;

  /** A LIMIT may stop before such a row, so its error waits until Spark reaches it. */
  private final Map<Integer, Exception> failures = new HashMap<>();

  /** The condition is bound to a batch's columns. It is null if every row passes. */
  Selection(Expression condition) {
    if (condition == null) {
      return;
    }
    split(condition);
    try {
      // With common subexpressions, a part would see the rows that an earlier one spares it.
      compiled = GeneratePredicate.generate(condition, false);
      compiled.initialize(TaskContext.get().partitionId());
    } catch (Exception tooLarge) {
      compiled = null;
    }
  }

  private void split(Expression condition) {
    if (condition instanceof And) {
      Shim.children(condition).forEach(this::split);
    } else {
      conditions.add(condition);
    }
  }

  void select(ColumnarBatch batch) {
    int all = batch.numRows();
    if (all > rows.length) {
      rows = new int[all];
      ranks = new int[all];
      for (int row = 0; row < all; row++) {
        rows[row] = ranks[row] = row;
      }
    }
    count = all;
    if (conditions.isEmpty()) {
      return;
    }
    failures.clear();
    count = 0;
    for (int row = 0; row < all; row++) {
      boolean passes = test(batch.getRow(row), row);
      rows[count] = row;
      ranks[row] = passes ? count++ : -1;
    }
  }

  boolean passes(int row) {
    if (!failures.isEmpty() && failures.containsKey(row)) {
      Shim.<RuntimeException>raise(failures.get(row));
    }
    return ranks[row] >= 0;
  }

  /**
   * Spark's own filter tries the parts of an AND in an order of its own, and stops at a NULL. So an
   * error counts only if no other part turns the row down.
   */
  private boolean test(InternalRow values, int row) {
    if (compiled != null) {
      try {
        return compiled.eval(values);
      } catch (Exception inSomePart) {
        compiled = null;
      }
    }
    Exception failure = null;
    for (Expression condition : conditions) {
      try {
        if (!Boolean.TRUE.equals(condition.eval(values))) {
          return false;
        }
      } catch (Exception thrown) {
        failure = failure == null ? thrown : failure;
      }
    }
    if (failure != null) {
      failures.put(row, failure);
    }
    return failure == null;
  }
}
