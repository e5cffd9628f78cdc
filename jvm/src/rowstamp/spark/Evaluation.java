package rowstamp.spark;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.codegen.Block;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeBlock;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeGenerator;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.catalyst.expressions.codegen.Inline;
import org.apache.spark.sql.types.DataType;

/**
 * Computes a call, in Spark's generated code or in its interpreter.
 *
 * <p>Either way Spark puts the inputs into an array, and an evaluator maps that to the result's
 * bytes. A generator needs none, and its evaluator gives many results. Generated code knows the
 * evaluator only by a JDK interface, so it compiles whichever class loader has the jar.
 */
final class Evaluation implements Supplier<Function<Object[], byte[]>>, Serializable {
  private static final long serialVersionUID = 1;

  private final Job job;
  private final boolean isGenerating;
  private final boolean isWholeColumn;
  private final DataType[] inputTypes;

  @SuppressWarnings("serial") // Spark's types are serializable.
  private final DataType type;

  Evaluation(Call call) {
    this(call, inner -> false, false);
  }

  /** Leaves to Spark the inner calls that it computes once for several uses. */
  Evaluation(Call call, CodegenContext context) {
    this(call, inner -> Shim.isCommon(context, inner), call.isWholeColumn);
  }

  private Evaluation(Call call, Predicate<Call> isShared, boolean isWholeColumn) {
    this.isWholeColumn = isWholeColumn;
    isGenerating = call.isGenerating();
    job =
        new Job(
            Collections.singletonList(call),
            inner ->
                isGenerating
                    || inner.deterministic() && !inner.spec.isLate() && !isShared.test(inner));
    inputTypes = job.inputs.stream().map(Expression::dataType).toArray(DataType[]::new);
    type = call.dataType();
    DataType found = job.resultType(Job.ANY_ZONE);
    if (!found.equals(type)) {
      throw new IllegalArgumentException(
          String.format(
              "%s: these arguments give %s, but Spark needed the type before it computed them, and"
                  + " took it to be %s; write them as plain literals",
              call.spec, found.simpleString(), type.simpleString()));
    }
  }

  /** A new evaluator, for one thread at a time. */
  @Override
  public Function<Object[], byte[]> get() {
    Kernel kernel = new Kernel(job, isWholeColumn);
    if (isGenerating) {
      return new Reserve(kernel);
    }
    UnsafeProjection pack = UnsafeProjection.create(inputTypes);
    return values -> kernel.compute(pack.apply(new GenericInternalRow(values)));
  }

  Function<InternalRow, Object> interpreter() {
    Function<Object[], byte[]> evaluator = get();
    Results results = new Results(type);
    if (isGenerating) {
      return row -> {
        if (results.isEmpty()) {
          results.refill(evaluator.apply(null));
        }
        return results.next();
      };
    }
    return row -> {
      byte[] result = evaluator.apply(job.inputs.stream().map(one -> one.eval(row)).toArray());
      return result == null ? null : results.read(result, 0, result.length);
    };
  }

  Block code(CodegenContext context, ExprCode result) {
    String supplier = context.addReferenceObj("rowstamp", this, Supplier.class.getName());
    String function = Function.class.getName();
    String evaluator = state(context, function, "(" + function + ") " + supplier + ".get()");
    String bytes =
        isGenerating ? state(context, "byte[]", "new byte[0]") : context.freshName("bytes");
    String start = context.freshName("start");
    String size = context.freshName("size");
    String before = "";
    String fetch;
    if (isGenerating) {
      // As Results.next does. In line, the JIT can do without the objects around each value.
      fetch =
          String.format(
              "if (%2$s == %1$s.length) {"
                  + " %1$s = (byte[]) %3$s.apply(null); %2$s = %6$s;"
                  + " %7$s = Platform.getInt(%1$s, Platform.BYTE_ARRAY_OFFSET); }"
                  + "\nint %4$s = %2$s; int %5$s = %7$s;"
                  + "\nif (%5$s >= 0) { %2$s += %5$s; } else {"
                  + " %5$s = Platform.getInt(%1$s, Platform.BYTE_ARRAY_OFFSET + %2$s);"
                  + " %4$s += %6$s; %2$s = %4$s + (%5$s + 7 & -8); }",
              bytes,
              state(context, "int", "0"),
              evaluator,
              start,
              size,
              Results.HEADER,
              state(context, "int", "0"));
    } else {
      String values = state(context, "Object[]", "new Object[" + inputTypes.length + "]");
      before = inputsCode(context, values);
      fetch =
          String.format(
              "byte[] %1$s = (byte[]) %2$s.apply(%3$s);"
                  + "\nint %4$s = 0;"
                  + "\nint %5$s = %1$s == null ? -1 : %1$s.length;",
              bytes, evaluator, values, start, size);
    }
    String code =
        String.format(
            "\n%1$s\nboolean %2$s = %3$s < 0;\n%4$s %5$s = %6$s;\nif (!%2$s) { %7$s }\n",
            fetch,
            result.isNull(),
            size,
            CodeGenerator.javaType(type),
            result.value(),
            CodeGenerator.defaultValue(type, false),
            new Results(type).code(context, result.value().toString(), bytes, start, size));
    Object parts = Shim.seq(Arrays.asList("", code));
    return Shim.make(CodeBlock.class, parts, Shim.seq(Arrays.asList(new Inline(before))));
  }

  /**
   * Statements that fill the array. Spark's own code for writing a row would not do: it first
   * computes every common subexpression so far, which doubles the time with each.
   */
  private String inputsCode(CodegenContext context, String values) {
    List<String> statements = new ArrayList<>();
    for (Expression input : job.inputs) {
      ExprCode value = input.genCode(context);
      statements.add(
          String.format(
              "%1$s\nif (%2$s) { %4$s[%5$s] = null; } else { %4$s[%5$s] = %3$s; }",
              value.code(), value.isNull(), value.value(), values, statements.size()));
    }
    return Shim.inShortMethods(context, statements);
  }

  /** A field of the generated class. */
  private static String state(CodegenContext context, String type, String initial) {
    return context.addMutableState(
        type, "rowstamp", Shim.function(name -> name + " = " + initial + ";"), true, true);
  }
}
