package dev.bellows.integration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bellows.testing.Folders;
import dev.bellows.testing.Programs;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipFile;
import org.apache.commons.io.FileUtils;
import org.apache.xbean.asm9.ClassReader;
import org.apache.xbean.asm9.ClassVisitor;
import org.apache.xbean.asm9.ClassWriter;
import org.apache.xbean.asm9.MethodVisitor;
import org.apache.xbean.asm9.Opcodes;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The released jars as Maven dependencies of a project outside the checkout, on each Spark. */
class SparkLinesIT {
  private static final Path JAVA_17 = Path.of(System.getProperty("java.home"));
  private static final Path PROJECT = Folders.fresh("consumer");
  private static final Map<String, List<String>> CLASS_PATHS = new HashMap<>();

  /** Spark 3.5.1, its Bellows, and the project's own job. */
  private static List<String> oldSpark;

  @BeforeAll
  static void buildTheProject() throws Exception {
    Workload.learnStockAnswers();
    FileUtils.copyDirectory(
        Installed.inCheckout("src/test/resources/consumer").toFile(), PROJECT.toFile());
    oldSpark = classPath("3.5.1", "2.12", "compiler:compile");
    oldSpark.add(PROJECT.resolve("target/classes").toString());
  }

  @ParameterizedTest
  @ValueSource(strings = {"3.5_2.12", "3.5_2.13", "4.0_2.13", "4.1_2.13", "4.2_2.13", "4.3_2.13"})
  void releasesJarSourcesJavadocAndResolvedPom(String line) throws Exception {
    String stem = Installed.jar(line).toString().replaceFirst("\\.jar$", "");
    assertHolds(stem + ".jar", "dev/bellows/BellowsPlugin.class");
    assertHolds(stem + "-sources.jar", "dev/bellows/catalyst/SparkLine.java");
    assertHolds(stem + "-javadoc.jar", "dev/bellows/BellowsPlugin.html");
    assertThat(Files.readString(Path.of(stem + ".pom")))
        .contains("<artifactId>bellows-spark-" + line + "</artifactId>")
        .doesNotContain("${", "<dependency>");
  }

  /** The whole suite runs on 3.5 and 4.3. The jars for 3.5 and 4.1 are built on later patches. */
  @ParameterizedTest
  @CsvSource({"3.5.1, 2.12", "3.5.10, 2.13", "4.0.5, 2.13", "4.1.1, 2.13", "4.2.1, 2.13"})
  void runsTheWorkloads(String spark, String scala) throws Exception {
    List<String> classPath = classPath(spark, scala);
    classPath.add(Programs.locationOf(Assertions.class));
    classPath.add(Programs.locationOf(Smoke.class));
    List<String> lines = run(JAVA_17, classPath, Smoke.class.getName(), Shop.folderOfTables());

    assertThat(lines).contains("spark: " + spark, "version: " + Installed.version(), "failed: []");
    assertThat(Workload.values())
        .allSatisfy(job -> assertThat(lines).contains(job + " " + job.onStock()));
    assertThat(Workload.allRules())
        .allSatisfy(rule -> assertThat(lines).contains("applied: " + rule));
  }

  @Test
  void standsDownOnAnOldJava() throws Exception {
    assertStandsDown(Installed.java11(), oldSpark, "this is Java 11", "Use Java 17");
  }

  @Test
  void standsDownOnAnotherLine() throws Exception {
    List<String> classPath = new ArrayList<>(oldSpark);
    classPath.add(0, Installed.jar().toString());
    assertStandsDown(
        JAVA_17, classPath, "for Spark 4.1_2.13", "Use dev.bellows:bellows-spark-3.5_2.12:");
  }

  /** Bellows would first call this method while it runs a folded chain. */
  @Test
  void standsDownOnForkThatLacksMethod() throws Exception {
    List<String> classPath = new ArrayList<>(oldSpark);
    classPath.add(0, without("org/apache/spark/sql/execution/CacheManager.class", "isEmpty"));
    assertStandsDown(JAVA_17, classPath, "CacheManager.isEmpty", "Use the latest Apache Spark 3.5");
  }

  private static void assertStandsDown(Path java, List<String> classPath, String... words)
      throws Exception {
    List<String> lines = run(java, classPath, "Job");
    assertThat(lines).contains("version: none", "answer: [[42]]");
    assertThat(lines)
        .filteredOn(line -> line.contains("WARN") && line.contains("Bellows"))
        .singleElement()
        .asString()
        .contains("Bellows is off")
        .contains(words);
  }

  private static List<String> run(Path java, List<String> classPath, String... main)
      throws Exception {
    List<String> command = Programs.java(java, classPath);
    command.addAll(List.of(main));
    return Programs.run(new ProcessBuilder(command).directory(PROJECT.toFile())).lines().toList();
  }

  private static List<String> classPath(String spark, String scala, String... goals)
      throws Exception {
    String key = spark + "_" + scala;
    if (!CLASS_PATHS.containsKey(key)) {
      List<String> maven = new ArrayList<>(List.of("mvn", "-B", "-q"));
      maven.addAll(List.of(goals));
      maven.addAll(
          List.of(
              "dependency:build-classpath",
              "-Dmdep.outputFile=" + key,
              "-Dspark.version=" + spark,
              "-Dspark.line=" + spark.substring(0, 3),
              "-Dscala.line=" + scala,
              "-Dbellows.version=" + Installed.version(),
              "-Dbellows.repository=" + Installed.repository().toUri()));
      Programs.run(new ProcessBuilder(maven).directory(PROJECT.toFile()));
      CLASS_PATHS.put(
          key, List.of(Files.readString(PROJECT.resolve(key)).split(File.pathSeparator, -1)));
    }
    return new ArrayList<>(CLASS_PATHS.get(key));
  }

  /** A folder with one of old Spark's classes, less one method. */
  private static String without(String classFile, String method) throws Exception {
    String sql = oldSpark.stream().filter(jar -> jar.contains("/spark-sql_")).findFirst().get();
    ClassWriter copy = new ClassWriter(0);
    try (ZipFile jar = new ZipFile(sql)) {
      new ClassReader(jar.getInputStream(jar.getEntry(classFile)))
          .accept(
              new ClassVisitor(Opcodes.ASM9, copy) {
                @Override
                public MethodVisitor visitMethod(
                    int access, String name, String descriptor, String generic, String[] thrown) {
                  return name.equals(method)
                      ? null
                      : super.visitMethod(access, name, descriptor, generic, thrown);
                }
              },
              0);
    }
    Path fork = Folders.fresh("fork");
    FileUtils.writeByteArrayToFile(fork.resolve(classFile).toFile(), copy.toByteArray());
    return fork.toString();
  }

  private static void assertHolds(String jar, String entry) throws Exception {
    try (ZipFile file = new ZipFile(jar)) {
      assertThat(file.getEntry(entry)).as("%s in %s", entry, jar).isNotNull();
    }
  }
}
