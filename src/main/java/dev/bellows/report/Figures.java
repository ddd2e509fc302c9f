package dev.bellows.report;

import java.util.Locale;
import org.apache.spark.ui.UIUtils$;

/** Counts and times as the report writes them. */
public final class Figures {
  private Figures() {}

  /** For example "1 row", or "1,200 rows". */
  public static String count(long count, String thing) {
    return String.format(Locale.ROOT, "%,d %s%s", count, thing, count == 1 ? "" : "s");
  }

  public static String time(long millis) {
    return UIUtils$.MODULE$.formatDuration(millis);
  }
}
