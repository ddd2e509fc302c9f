package dev.bellows.advice;

import dev.bellows.catalyst.Bytes;
import dev.bellows.report.Figures;
import dev.bellows.report.FinishedQuery;
import java.util.stream.Stream;
import org.apache.spark.sql.execution.command.DataWritingCommandExec;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;

/** A write to files, with what it measured. */
record FileWrite(InsertIntoHadoopFsRelationCommand command, long bytes, long files, long folders) {
  static Stream<FileWrite> allOf(FinishedQuery query) {
    return query
        .operators()
        .ofType(DataWritingCommandExec.class)
        .filter(write -> write.cmd() instanceof InsertIntoHadoopFsRelationCommand)
        .map(
            write ->
                new FileWrite(
                    (InsertIntoHadoopFsRelationCommand) write.cmd(),
                    query.metric(write, "numOutputBytes"),
                    query.metric(write, "numFiles"),
                    query.metric(write, "numParts")));
  }

  String subject() {
    return "write to " + Names.of(command);
  }

  String evidence() {
    return Bytes.text(bytes) + " in " + Figures.count(files, "file");
  }
}
