package dev.bellows.integration;

import dev.bellows.testing.Programs;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.xbean.asm9.ClassReader;
import org.apache.xbean.asm9.ClassVisitor;
import org.apache.xbean.asm9.ClassWriter;
import org.apache.xbean.asm9.MethodVisitor;
import org.apache.xbean.asm9.Opcodes;
import org.apache.xbean.asm9.Type;

/** A second copy of Bellows, in which each rule first calls {@link #enter}, which may throw. */
public final class FaultyBellows extends URLClassLoader {
  /** Every {@code rewrite} method is a point, and so are these, which run outside the driver. */
  static final Set<String> OTHER_POINTS =
      Set.of(
          "MergeSteps.merged",
          "StopFilterExplosion.hasWork",
          "BoundCopyConstraints.hasWork",
          "PlanProjectionsOneByOne.candidates");

  static volatile Consumer<String> onEntry = point -> {};

  FaultyBellows() throws Exception {
    super(new URL[] {Path.of(Programs.product()).toUri().toURL()}, getSystemClassLoader());
  }

  public static void enter(String point) {
    onEntry.accept(point);
  }

  @Override
  protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    URL file = findResource(name.replace('.', '/') + ".class");
    if (file == null || name.startsWith(FaultyBellows.class.getPackageName())) {
      return super.loadClass(name, resolve);
    }
    synchronized (getClassLoadingLock(name)) {
      Class<?> loaded = findLoadedClass(name);
      if (loaded != null) {
        return loaded;
      }
      try (InputStream in = file.openStream()) {
        byte[] code = withPoints(new ClassReader(in), name.substring(name.lastIndexOf('.') + 1));
        return defineClass(name, code, 0, code.length);
      } catch (IOException unreadable) {
        throw new ClassNotFoundException(name, unreadable);
      }
    }
  }

  private static byte[] withPoints(ClassReader original, String type) {
    ClassWriter copy = new ClassWriter(ClassWriter.COMPUTE_MAXS);
    original.accept(
        new ClassVisitor(Opcodes.ASM9, copy) {
          @Override
          public MethodVisitor visitMethod(
              int access, String name, String descriptor, String generic, String[] thrown) {
            MethodVisitor method = super.visitMethod(access, name, descriptor, generic, thrown);
            String point = type + "." + name;
            boolean isPoint =
                (name.equals("rewrite") && (access & Opcodes.ACC_BRIDGE) == 0)
                    || OTHER_POINTS.contains(point);
            return isPoint ? entering(point, method) : method;
          }
        },
        0);
    return copy.toByteArray();
  }

  private static MethodVisitor entering(String point, MethodVisitor method) {
    return new MethodVisitor(Opcodes.ASM9, method) {
      @Override
      public void visitCode() {
        super.visitCode();
        visitLdcInsn(point);
        visitMethodInsn(
            Opcodes.INVOKESTATIC,
            Type.getInternalName(FaultyBellows.class),
            "enter",
            "(Ljava/lang/String;)V",
            false);
      }
    };
  }
}
