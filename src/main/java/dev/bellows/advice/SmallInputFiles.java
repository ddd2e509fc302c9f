package dev.bellows.advice;

import dev.bellows.catalyst.Bytes;
import dev.bellows.report.Figures;
import dev.bellows.report.Finding;
import dev.bellows.report.FinishedQuery;
import dev.bellows.rewrite.AdviceName;
import java.util.stream.Stream;
import org.apache.spark.sql.execution.FileSourceScanExec;

/** A scan opens very many small files. */
final class SmallInputFiles extends NamedTrap {
  private static final long MANY_FILES = 1000;

  SmallInputFiles() {
    super(AdviceName.SMALL_INPUT_FILES);
  }

  @Override
  public Stream<Finding> inspect(FinishedQuery query) {
    return query.operators().ofType(FileSourceScanExec.class).flatMap(scan -> inspect(query, scan));
  }

  private static Stream<Finding> inspect(FinishedQuery query, FileSourceScanExec scan) {
    long files = query.metric(scan, "numFiles");
    long bytes = query.metric(scan, "filesSize");
    if (files < query.origin().many(MANY_FILES)
        || bytes / files >= Bytes.MIB
        // A limit opens only the first of the files that were listed.
        || query.stagesOf(scan).noneMatch(stage -> stage.tasks() == stage.partitions())) {
      return Stream.empty();
    }
    long enough = 1 + bytes / query.origin().settings().targetFileSize();
    return Stream.of(
        new Finding(
            query.origin(),
            "scan of " + Names.of(scan),
            "opening each small file costs more than reading it; compact them once",
            Figures.count(files, "file") + " of " + Bytes.text(bytes / files) + " on average",
            "df.repartition(" + enough + ").write.parquet(compacted)",
            query.millisOf(scan)));
  }
}
