package dev.bellows.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.rewrite.RuleName;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/**
 * Runs a program on stock Spark and on Bellows, and requires the same schema and rows, or the same
 * error. Under {@code spark.testing} Spark also applies each optimizer rule a second time and
 * checks that nothing changes.
 */
public final class RuleFixture {
  /** A user's program, which ends in a DataFrame to collect. */
  public interface Program extends Function<SparkSession, Dataset<Row>> {}

  private record Answer(StructType schema, List<String> rows, String error) {}

  /** What one side made of the program; {@code frame} is null if it failed. */
  record Run(SparkSession session, Dataset<Row> frame, Answer answer, Exception failure) {}

  /** As a setting's value, leaves it at Spark's default. */
  public static final String UNSET = "unset";

  /** Spark adds this wrapper when two stages happen to fail at the same moment. */
  private static final String SEVERAL_STAGES_FAILED = "Multiple failures in stage materialization";

  private final RuleName rule;
  private final Map<String, String> settings;

  private RuleFixture(RuleName rule, Map<String, String> settings) {
    this.rule = rule;
    this.settings = settings;
  }

  public static RuleFixture of(RuleName rule) {
    return new RuleFixture(rule, Map.of());
  }

  public static RuleFixture of(RuleName rule, Map<String, String> settings) {
    return new RuleFixture(rule, settings);
  }

  public RuleFixture with(String key, String value) {
    Map<String, String> more = new HashMap<>(settings);
    more.put(key, value);
    return new RuleFixture(rule, more);
  }

  /** For a program that must succeed. */
  public Result on(Program program) {
    Result result = onAny(program);
    if (result.stock().failure() != null) {
      throw new AssertionError("The program fails on stock Spark", result.stock().failure());
    }
    return result;
  }

  /** For a program that must fail, with an error whose class contains {@code errorClass}. */
  public Result onFailing(String errorClass, Program program) {
    Result result = onAny(program);
    assertThat(result.stock().answer().error()).isNotEmpty().contains(errorClass);
    return result;
  }

  public Result onAny(Program program) {
    return compared(run(Sessions.stock(), program), run(Sessions.bellows(), program));
  }

  /** Asks nothing of Bellows where stock Spark fails with this error. */
  public void onAnyExcusing(String errorClass, Program program) {
    Run stock = run(Sessions.stock(), program);
    if (!stock.answer().error().equals(errorClass)) {
      compared(stock, run(Sessions.bellows(), program));
    }
  }

  private Result compared(Run stock, Run bellows) {
    if (!bellows.answer().error().equals(stock.answer().error())) {
      throw new AssertionError(
          "Stock: '%s'; Bellows: '%s'".formatted(stock.answer().error(), bellows.answer().error()),
          bellows.failure() != null ? bellows.failure() : stock.failure());
    }
    assertThat(bellows.answer().schema()).isEqualTo(stock.answer().schema());
    assertThat(bellows.answer().rows()).isEqualTo(stock.answer().rows());
    return new Result(rule, stock, bellows);
  }

  private Run run(SparkSession session, Program program) {
    settings.forEach(
        (key, value) -> {
          if (value.equals(UNSET)) {
            session.conf().unset(key);
          } else {
            session.conf().set(key, value);
          }
        });
    SparkSession.setActiveSession(session);
    try {
      Dataset<Row> frame = program.apply(session);
      List<String> rows = frame.collectAsList().stream().map(Row::toString).sorted().toList();
      return new Run(session, frame, new Answer(frame.schema(), rows, ""), null);
    } catch (Exception failure) {
      return new Run(
          session, null, new Answer(new StructType(), List.of(), errorClassOf(failure)), failure);
    } finally {
      session.catalog().clearCache();
      SparkSession.clearActiveSession();
    }
  }

  /** The innermost error class, since the wrappers depend on the stage that failed. */
  @SuppressWarnings("deprecation") // Spark 3.5 has no getCondition.
  private static String errorClassOf(Throwable failure) {
    String name = failure.getClass().getSimpleName();
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause.getMessage() != null && cause.getMessage().startsWith(SEVERAL_STAGES_FAILED)) {
        return errorClassOf(cause.getCause());
      } else if (cause instanceof SparkThrowable error && error.getErrorClass() != null) {
        name = error.getErrorClass();
      } else if (cause.getCause() == null
          && !(failure instanceof SparkThrowable known && known.getErrorClass() != null)) {
        name = cause.getClass().getSimpleName();
      }
    }
    return name;
  }
}
