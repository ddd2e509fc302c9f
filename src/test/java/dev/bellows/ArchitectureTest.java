package dev.bellows;

import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.DataInputStream;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  @Test
  void importsRunDownwardAndFeaturesDoNotMeet() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .ensureAllClassesAreContainedInArchitecture()
        .layer("entry")
        .definedBy("dev.bellows")
        .layer("chain")
        .definedBy("dev.bellows.chain")
        .layer("filter")
        .definedBy("dev.bellows.filter")
        .layer("join")
        .definedBy("dev.bellows.join")
        .layer("aggregate")
        .definedBy("dev.bellows.aggregate")
        .layer("shuffle")
        .definedBy("dev.bellows.shuffle")
        .layer("write")
        .definedBy("dev.bellows.write")
        .layer("advice")
        .definedBy("dev.bellows.advice")
        .layer("ui")
        .definedBy("dev.bellows.ui")
        .layer("report")
        .definedBy("dev.bellows.report")
        .layer("rewrite")
        .definedBy("dev.bellows.rewrite")
        .layer("catalyst")
        .definedBy("dev.bellows.catalyst")
        .whereLayer("chain")
        .mayOnlyAccessLayers("rewrite", "catalyst")
        .whereLayer("filter")
        .mayOnlyAccessLayers("rewrite", "catalyst")
        .whereLayer("join")
        .mayOnlyAccessLayers("rewrite", "catalyst")
        .whereLayer("aggregate")
        .mayOnlyAccessLayers("rewrite", "catalyst")
        .whereLayer("shuffle")
        .mayOnlyAccessLayers("rewrite", "catalyst")
        .whereLayer("write")
        .mayOnlyAccessLayers("rewrite", "catalyst")
        .whereLayer("advice")
        .mayOnlyAccessLayers("report", "rewrite", "catalyst")
        .whereLayer("ui")
        .mayOnlyAccessLayers("report", "catalyst")
        .whereLayer("report")
        .mayOnlyAccessLayers("rewrite", "catalyst")
        .whereLayer("rewrite")
        .mayOnlyAccessLayers("catalyst")
        .whereLayer("catalyst")
        .mayNotAccessAnyLayer()
        .check(
            new ClassFileImporter()
                .importUrl(
                    BellowsExtensions.class.getProtectionDomain().getCodeSource().getLocation()));
  }

  @Test
  void onlyTheEntryClassesAreJava8() throws IOException {
    assertThat(classFileVersion("BellowsExtensions.class")).isEqualTo(52);
    assertThat(classFileVersion("BellowsPlugin.class")).isEqualTo(52);
    assertThat(classFileVersion("BellowsHistoryPlugin.class")).isEqualTo(52);
    assertThat(classFileVersion("rewrite/Driver.class")).isEqualTo(61);
  }

  private static int classFileVersion(String name) throws IOException {
    try (var in = new DataInputStream(BellowsExtensions.class.getResourceAsStream(name))) {
      in.skipNBytes(6);
      return in.readUnsignedShort();
    }
  }
}
