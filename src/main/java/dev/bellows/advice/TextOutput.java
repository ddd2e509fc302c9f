package dev.bellows.advice;

import dev.bellows.catalyst.Bytes;
import dev.bellows.report.Finding;
import dev.bellows.report.FinishedQuery;
import dev.bellows.report.Stage;
import dev.bellows.rewrite.AdviceName;
import java.util.stream.Stream;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.execution.datasources.csv.CSVFileFormat;
import org.apache.spark.sql.execution.datasources.json.JsonFileFormat;

/** A large output is written as CSV or JSON. */
final class TextOutput extends NamedTrap {
  private static final long LARGE = 128 * Bytes.MIB;

  TextOutput() {
    super(AdviceName.TEXT_OUTPUT);
  }

  @Override
  public Stream<Finding> inspect(FinishedQuery query) {
    return FileWrite.allOf(query)
        .filter(write -> isText(write.command().fileFormat()))
        .filter(write -> write.bytes() > query.origin().floor(LARGE))
        .map(
            write ->
                new Finding(
                    query.origin(),
                    write.subject(),
                    "text is larger than Parquet, and every reader must parse all of it",
                    write.evidence() + " of " + write.command().fileFormat(),
                    "df.write.parquet(path)",
                    Stage.elapsedMillis(
                        query.stages().stream().filter(stage -> stage.bytesWritten() > 0))));
  }

  private static boolean isText(FileFormat format) {
    return format instanceof CSVFileFormat || format instanceof JsonFileFormat;
  }
}
