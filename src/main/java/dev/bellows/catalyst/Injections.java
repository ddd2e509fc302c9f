package dev.bellows.catalyst;

import java.util.Optional;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.analysis.SimpleTableFunctionRegistry;
import scala.collection.mutable.Buffer;

/** What a session's extensions, ours and those of others, have injected so far. */
public final class Injections {
  private Injections() {}

  public static boolean haveTableFunction(SparkSessionExtensions spark, String name) {
    return Scala.stream(
            spark.registerTableFunctions(new SimpleTableFunctionRegistry()).listFunction())
        .anyMatch(function -> function.funcName().equals(name));
  }

  /**
   * Puts the stage preparation rules that {@code injection} adds before those already there. A
   * native engine replaces Spark's operators in such a rule, and later ones see only its own.
   */
  public static void prepareStagesFirst(SparkSessionExtensions spark, Runnable injection) {
    Optional<Buffer<Object>> rules = stagePreparation(spark);
    int others = rules.map(Buffer::size).orElse(0);
    injection.run();
    for (int i = 0; i < others; i++) {
      Buffer<Object> all = rules.orElseThrow();
      Object first = all.remove(0);
      all.insertAll(all.size(), Scala.seqOf(first));
    }
  }

  /** Spark keeps the list private. Where a fork has none, the order of the extensions stands. */
  @SuppressWarnings("unchecked")
  private static Optional<Buffer<Object>> stagePreparation(SparkSessionExtensions spark) {
    try {
      return Optional.of(
          (Buffer<Object>) FieldUtils.readField(spark, "queryStagePrepRuleBuilders", true));
    } catch (IllegalAccessException | IllegalArgumentException absent) {
      return Optional.empty();
    }
  }
}
