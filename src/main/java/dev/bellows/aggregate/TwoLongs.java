package dev.bellows.aggregate;

import dev.bellows.catalyst.ExpressionNode;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;

/** The decimal whose unscaled value is {@code high * 2^62 + low}, for a low part under 2^62. */
public final class TwoLongs extends ExpressionNode {
  private static final long serialVersionUID = 1;

  /** Two such parts, or one and a negative value of that size, add up without overflow. */
  static final int LOW_BITS = 62;

  private final Expression high;
  private final Expression low;
  private final DecimalType type;

  public TwoLongs(Expression high, Expression low, DecimalType type) {
    this.high = high;
    this.low = low;
    this.type = type;
  }

  /** The caller checks that it fits its type. */
  public static Decimal decimal(long high, long low, int scale) {
    if (high == 0 || high == -1) {
      return Decimal.apply((high << LOW_BITS) + low, DecimalType.MAX_PRECISION(), scale);
    }
    BigInteger unscaled = BigInteger.valueOf(high).shiftLeft(LOW_BITS).add(BigInteger.valueOf(low));
    return Decimal.apply(new BigDecimal(unscaled, scale));
  }

  @Override
  public Object eval(InternalRow row) {
    return decimal((Long) high.eval(row), (Long) low.eval(row), type.scale());
  }

  @Override
  public ExprCode doGenCode(CodegenContext context, ExprCode result) {
    ExprCode upper = high.genCode(context);
    ExprCode lower = low.genCode(context);
    return computedBy(
        "%s\n%s\nDecimal %s = %s.decimal(%s, %s, %s);"
            .formatted(
                upper.code(),
                lower.code(),
                result.value(),
                TwoLongs.class.getName(),
                upper.value(),
                lower.value(),
                type.scale()),
        result);
  }

  @Override
  public DataType dataType() {
    return type;
  }

  @Override
  public boolean nullable() {
    return false;
  }

  @Override
  protected List<Object> arguments() {
    return List.of(high, low, type);
  }

  @Override
  protected List<Expression> inputs() {
    return List.of(high, low);
  }

  @Override
  protected Expression withInputs(List<Expression> inputs) {
    return new TwoLongs(inputs.get(0), inputs.get(1), type);
  }
}
