package dev.bellows.rewrite;

/** Why a rule acted or declined, in the words that the report shows. */
public record Reason(String text) {
  public static final Reason BELOW_FLOOR =
      new Reason("the input is smaller than spark.bellows.minBytes");
  public static final Reason ADAPTIVE_OFF =
      new Reason("adaptive execution (spark.sql.adaptive.enabled) is off");
  public static final Reason PLACEMENT_MATTERS =
      new Reason("a random value, sample, row id or file name depends on where rows are placed");
  public static final Reason USER_CHECK =
      new Reason("a UDF, raise_error, observe or FAILFAST reader must see the rows as they are");
}
