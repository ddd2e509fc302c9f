package dev.bellows.benchmarks.measure;

import java.nio.file.Path;
import org.apache.spark.sql.types.StructType;

/** What one run of a job cost, and the schema and the files of its result. */
public record Run(double seconds, long shuffledBytes, int files, StructType schema, Path output) {}
