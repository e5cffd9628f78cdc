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
 * result. Generated code knows the evaluator only by a JDK interface, so it compiles whichever
 * class loader has the jar.
 */
final class Evaluation implements Supplier<Function<UnsafeRow, Object>>, Serializable {
  private static final long serialVersionUID = 1;

  private final Job job;
  private final boolean isGenerating;

  @SuppressWarnings("serial") // Spark's types are serializable.
  private final DataType type;

  private final transient List<Expression> columns;

  Evaluation(Call call) {
    Job generating = Job.generating(call);
    isGenerating = generating != null;
    job = isGenerating ? generating : Job.of(call);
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
  public Function<UnsafeRow, Object> get() {
    Kernel kernel = new Kernel(job);
    Results results = new Results(type);
    if (isGenerating) {
      return new Reserve(kernel, results);
    }
    return row -> {
      byte[] result = kernel.compute(row);
      return result == null ? null : results.read(result, 0, result.length);
    };
  }

  Function<InternalRow, Object> interpreter() {
    Function<UnsafeRow, Object> evaluator = get();
    if (isGenerating) {
      return row -> evaluator.apply(null);
    }
    UnsafeProjection pack =
        UnsafeProjection.create(
            columns.stream().map(Expression::dataType).toArray(DataType[]::new));
    return row -> {
      Object[] values = columns.stream().map(column -> column.eval(row)).toArray();
      return evaluator.apply(pack.apply(new GenericInternalRow(values)));
    };
  }

  Block code(CodegenContext context, ExprCode result) {
    String supplier = context.addReferenceObj("rowstamp", this, Supplier.class.getName());
    String function = Function.class.getName();
    String evaluator =
        context.addMutableState(
            function,
            "evaluator",
            Shim.function(name -> String.format("%s = (%s) %s.get();", name, function, supplier)),
            false,
            true);
    ExprCode row =
        isGenerating
            ? null
            : (ExprCode)
                Shim.call(
                    GenerateUnsafeProjection.class,
                    "createCode",
                    context,
                    Shim.seq(columns),
                    false);
    String code =
        String.format(
            "\nObject %1$s = %2$s.apply(%3$s);"
                + "\nboolean %4$s = %1$s == null;"
                + "\n%5$s %6$s = %7$s;"
                + "\nif (!%4$s) { %6$s = (%8$s) %1$s; }\n",
            context.freshName("result"),
            evaluator,
            isGenerating ? "null" : row.value(),
            result.isNull(),
            CodeGenerator.javaType(type),
            result.value(),
            CodeGenerator.defaultValue(type, false),
            CodeGenerator.boxedType(type));
    List<String> parts = isGenerating ? Arrays.asList(code) : Arrays.asList("", code);
    List<Block> before = isGenerating ? Collections.emptyList() : Arrays.asList(row.code());
    return Shim.make(CodeBlock.class, Shim.seq(parts), Shim.seq(before));
  }
}
