package rowstamp.spark;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.codegen.Block;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeBlock;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeGenerator;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.catalyst.expressions.codegen.GenerateUnsafeProjection;
import org.apache.spark.sql.types.DataType;

/**
 * Computes a call, in Spark's generated code or in its interpreter.
 *
 * <p>Either way Spark writes the columns into an UnsafeRow, and an evaluator maps that to the
 * result's bytes. A generator needs no row, and its evaluator gives many results. Generated code
 * knows the evaluator only by a JDK interface, so it compiles whichever class loader has the jar.
 */
final class Evaluation implements Supplier<Function<UnsafeRow, byte[]>>, Serializable {
  private static final long serialVersionUID = 1;

  private final Job job;
  private final boolean isGenerating;
  private final boolean isCounting;

  @SuppressWarnings("serial") // Spark's types are serializable.
  private final DataType type;

  private final transient List<Expression> columns;

  Evaluation(Call call) {
    isGenerating = call.innermost() instanceof Generator && call.innermost().columns().isEmpty();
    isCounting = call.spec.isCounting;
    job = isGenerating ? Job.ofChain(call) : Job.of(call);
    columns = isGenerating ? Collections.emptyList() : call.columns();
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
  public Function<UnsafeRow, byte[]> get() {
    Kernel kernel = new Kernel(job);
    return isGenerating
        ? new Reserve(kernel)
        : isCounting ? new Lookahead(kernel) : kernel::compute;
  }

  Function<InternalRow, Object> interpreter() {
    Function<UnsafeRow, byte[]> evaluator = get();
    Results results = new Results(type);
    if (isGenerating) {
      return row -> {
        if (results.isEmpty()) {
          results.refill(evaluator.apply(null));
        }
        return results.next();
      };
    }
    UnsafeProjection pack =
        UnsafeProjection.create(
            columns.stream().map(Expression::dataType).toArray(DataType[]::new));
    return row -> {
      Object[] values = columns.stream().map(column -> column.eval(row)).toArray();
      byte[] result = evaluator.apply(pack.apply(new GenericInternalRow(values)));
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
    List<Block> before = Collections.emptyList();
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
      ExprCode row =
          (ExprCode)
              Shim.call(
                  GenerateUnsafeProjection.class, "createCode", context, Shim.seq(columns), false);
      before = Collections.singletonList(row.code());
      fetch =
          String.format(
              "byte[] %1$s = (byte[]) %2$s.apply(%3$s);"
                  + "\nint %4$s = 0;"
                  + "\nint %5$s = %1$s == null ? -1 : %1$s.length;",
              bytes, evaluator, row.value(), start, size);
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
    List<String> parts = before.isEmpty() ? Arrays.asList(code) : Arrays.asList("", code);
    return Shim.make(CodeBlock.class, Shim.seq(parts), Shim.seq(before));
  }

  /** A field of the generated class. */
  private static String state(CodegenContext context, String type, String initial) {
    return context.addMutableState(
        type, "rowstamp", Shim.function(name -> name + " = " + initial + ";"), true, true);
  }
}
