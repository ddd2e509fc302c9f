package dev.bellows.benchmarks.tpc;

import com.google.common.math.DoubleMath;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;

/** Draws each query's speed-up as a bar on a logarithmic scale, with losses pointing down. */
final class Chart {
  private static final int STEP = 24;
  private static final int PER_ROW = 35;
  private static final int ROW_HEIGHT = 190;
  private static final int BASELINE = 130;
  private static final int PER_DOUBLING = 36;

  private Chart() {}

  static void write(Map<String, Double> speedUps, Path file) throws IOException {
    StringBuilder bars = new StringBuilder();
    int position = 0;
    for (Map.Entry<String, Double> query : speedUps.entrySet()) {
      int x = STEP * (1 + position % PER_ROW);
      int y = ROW_HEIGHT * (position++ / PER_ROW) + BASELINE;
      long height = Math.round(PER_DOUBLING * DoubleMath.log2(query.getValue()));
      long top = y - Math.max(0, height);
      bars.append(
          String.format(
              Locale.ROOT,
              "<rect x='%d' y='%d' width='16' height='%d' fill='%s'/>"
                  + "<text x='%d' y='%d'>%.1f</text><text x='%5$d' y='%d'>%s</text>%n",
              x - 8,
              top,
              Math.max(1, Math.abs(height)),
              height < 0 ? "#c2410c" : "#2563eb",
              x,
              top - 4,
              query.getValue(),
              y + PER_DOUBLING,
              query.getKey().substring(1)));
    }
    Files.writeString(
        file,
        """
        <svg xmlns='http://www.w3.org/2000/svg' width='%s' height='%s' font-family='sans-serif' \
        font-size='11' text-anchor='middle'>
        <rect width='100%%' height='100%%' fill='white'/>
        %s</svg>
        """
            .formatted(
                STEP * (1 + Math.min(position, PER_ROW)),
                ROW_HEIGHT * (1 + (position - 1) / PER_ROW),
                bars));
  }
}
