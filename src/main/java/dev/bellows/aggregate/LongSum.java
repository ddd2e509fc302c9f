package dev.bellows.aggregate;

import dev.bellows.catalyst.AggregateNode;
import dev.bellows.catalyst.Expressions;
import dev.bellows.catalyst.Scala;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.BitwiseAnd;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.DecimalAddNoOverflowCheck;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.ShiftRight;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.DeclarativeAggregate;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import scala.collection.immutable.Seq;

/**
 * Spark's sum or average of decimals, with the total kept in two longs. Values too large for a long
 * go to a decimal total of their own, which overflows as Spark's does.
 */
public final class LongSum extends AggregateNode {
  private static final long serialVersionUID = 1;
  private static final Literal ZERO = new Literal(0L, DataTypes.LongType);

  private final DeclarativeAggregate original;
  private final List<Expression> inputs;
  private final List<AttributeReference> buffer = new ArrayList<>();

  /**
   * The buffer, or what one row or partial result adds to it.
   *
   * @param large the total of the large values: null if there is none, or after an overflow
   */
  private record Parts(
      Expression low, Expression high, Expression count, Expression large, Expression hasLarge) {
    static Parts of(List<? extends Expression> buffer) {
      boolean isShort = buffer.size() == 3;
      return new Parts(
          buffer.get(0),
          buffer.get(1),
          buffer.get(2),
          isShort ? new Literal(null, DataTypes.NullType) : buffer.get(3),
          isShort ? Literal.FalseLiteral() : buffer.get(4));
    }
  }

  /**
   * @param original gives the types and the last step; it reads no column
   * @param inputs the unscaled value, under 2^62 in size, and perhaps the decimal where it is not
   */
  public LongSum(DeclarativeAggregate original, List<Expression> inputs) {
    this.original = original;
    this.inputs = List.copyOf(inputs);
    for (String name : List.of("low", "high", "count")) {
      buffer.add(Expressions.column(name, DataTypes.LongType, false));
    }
    if (mayBeLarge()) {
      buffer.add(Expressions.column("large", totalType(), true));
      buffer.add(Expressions.column("hasLarge", DataTypes.BooleanType, false));
    }
  }

  @Override
  public Seq<AttributeReference> aggBufferAttributes() {
    return Scala.seq(buffer);
  }

  @Override
  public Seq<Expression> initialValues() {
    return inBuffer(ZERO, ZERO, ZERO, new Literal(null, totalType()), Literal.FalseLiteral());
  }

  @Override
  public Seq<Expression> updateExpressions() {
    Expression small = inputs.get(0);
    Expression large = inputs.get(inputs.size() - 1);
    Expression isLarge = mayBeLarge() ? new IsNotNull(large) : Literal.FalseLiteral();
    return adding(
        new Parts(
            new Coalesce(Scala.seq(List.of(small, ZERO))),
            ZERO,
            Expressions.cast(new Or(new IsNotNull(small), isLarge), DataTypes.LongType),
            large,
            isLarge));
  }

  @Override
  public Seq<Expression> mergeExpressions() {
    return adding(Parts.of(Scala.<Expression>list(inputAggBufferAttributes())));
  }

  private Seq<Expression> adding(Parts more) {
    Parts own = Parts.of(buffer);
    Expression nothing = original.initialValues().head();
    Expression low = new Add(own.low, more.low);
    Expression carry = new ShiftRight(low, new Literal(TwoLongs.LOW_BITS, DataTypes.IntegerType));
    return inBuffer(
        new BitwiseAnd(low, new Literal((1L << TwoLongs.LOW_BITS) - 1, DataTypes.LongType)),
        new Add(new Add(own.high, more.high), carry),
        new Add(own.count, more.count),
        new If(
            more.hasLarge, plus(new If(own.hasLarge, own.large, nothing), more.large), own.large),
        new Or(more.hasLarge, own.hasLarge));
  }

  @Override
  public Expression evaluateExpression() {
    Parts own = Parts.of(buffer);
    Expression small = new TwoLongs(own.high, own.low, totalType());
    Expression total = mayBeLarge() ? new If(own.hasLarge, plus(small, own.large), small) : small;
    List<AttributeReference> replaced = Scala.list(original.aggBufferAttributes());
    // After the total, an average has its count and a sum whether it is empty.
    Expression second = original instanceof Average ? own.count : new EqualTo(own.count, ZERO);
    return Expressions.substituted(
        original.evaluateExpression(),
        Map.of(replaced.get(0).exprId(), total, replaced.get(1).exprId(), second));
  }

  private Expression plus(Expression total, Expression more) {
    return new DecimalAddNoOverflowCheck(total, more, totalType());
  }

  private Seq<Expression> inBuffer(Expression... parts) {
    return Scala.seq(List.of(parts).subList(0, buffer.size()));
  }

  private boolean mayBeLarge() {
    return inputs.size() > 1;
  }

  private DecimalType totalType() {
    return (DecimalType) original.aggBufferAttributes().head().dataType();
  }

  @Override
  public DataType dataType() {
    return original.dataType();
  }

  @Override
  public boolean nullable() {
    return original.nullable();
  }

  @Override
  protected List<Object> arguments() {
    return List.of(original, inputs);
  }

  @Override
  protected List<Expression> inputs() {
    return inputs;
  }

  @Override
  protected Expression withInputs(List<Expression> inputs) {
    return new LongSum(original, inputs);
  }

  @Override
  public String prettyName() {
    return original.prettyName() + "_as_longs";
  }

  /** The decimal as it was written, where there is one, says more than its translation. */
  @Override
  public scala.collection.Iterator<Object> flatArguments() {
    Expression last = inputs.get(inputs.size() - 1);
    return Scala.<Object>seqOf(mayBeLarge() ? last.children().last() : last).iterator();
  }
}
