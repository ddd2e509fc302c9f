package dev.bellows;

import java.util.Collections;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;
import org.jspecify.annotations.Nullable;

/**
 * The class that {@code spark.plugins} names. It adds {@link BellowsExtensions} to whatever {@code
 * spark.sql.extensions} holds, so a job that sets that for another library keeps Bellows.
 */
public final class BellowsPlugin implements SparkPlugin {
  private static final String EXTENSIONS = "spark.sql.extensions";

  @Override
  public DriverPlugin driverPlugin() {
    return new DriverPlugin() {
      @Override
      public Map<String, String> init(SparkContext context, PluginContext plugin) {
        SparkConf conf = context.conf();
        String ours = BellowsExtensions.class.getName();
        String others = conf.get(EXTENSIONS, "").trim();
        if (!others.contains(ours)) {
          conf.set(EXTENSIONS, others.isEmpty() ? ours : ours + "," + others);
        }
        return Collections.emptyMap();
      }
    };
  }

  @Override
  public @Nullable ExecutorPlugin executorPlugin() {
    return null;
  }
}
