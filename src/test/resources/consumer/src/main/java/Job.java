import org.apache.spark.sql.SparkSession;

/** Asks for Bellows in both ways and in two sessions, and prints whether it is there. */
public final class Job {
  private Job() {}

  public static void main(String[] args) {
    SparkSession spark = null;
    for (int session = 0; session < 2; session++) {
      SparkSession.clearActiveSession();
      SparkSession.clearDefaultSession();
      spark =
          SparkSession.builder()
              .master("local[1]")
              .config("spark.ui.enabled", "false")
              .config("spark.plugins", "dev.bellows.BellowsPlugin")
              .config("spark.sql.extensions", "dev.bellows.BellowsExtensions")
              .getOrCreate();
    }
    System.out.println("version: " + spark.conf().get("spark.bellows.version", "none"));
    System.out.println("answer: " + spark.sql("SELECT 6 * 7").collectAsList());
    spark.stop();
  }
}
