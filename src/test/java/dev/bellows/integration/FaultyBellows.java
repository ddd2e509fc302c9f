package dev.bellows.integration;

import dev.bellows.testing.Programs;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.commons.lang3.ClassUtils;
import org.apache.xbean.asm9.ClassReader;
import org.apache.xbean.asm9.ClassVisitor;
import org.apache.xbean.asm9.ClassWriter;
import org.apache.xbean.asm9.MethodVisitor;
import org.apache.xbean.asm9.Opcodes;
import org.apache.xbean.asm9.Type;

/** A second copy of Bellows, in which each rule first calls {@link #enter}, which may throw. */
public final class FaultyBellows extends URLClassLoader {
  /** Every rule that the driver runs is a point, and so are these, which run outside it. */
  static final Set<String> OTHER_POINTS =
      Set.of(
          "MergeSteps.merged",
          "StopFilterExplosion.hasWork",
          "BoundCopyConstraints.hasWork",
          "PlanProjectionsOneByOne.candidates",
          "DropRepeatedKeys$LeaveSubqueries.mark");

  private static final String EVERY_RULE = "Rewrite.applyTo";

  static volatile Consumer<String> onEntry = point -> {};

  FaultyBellows() throws Exception {
    super(new URL[] {Path.of(Programs.product()).toUri().toURL()}, getSystemClassLoader());
  }

  /** Takes a rule, or the name of another point. */
  public static void enter(Object point) {
    onEntry.accept(point instanceof String name ? name : ClassUtils.getShortClassName(point, ""));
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
            return point.equals(EVERY_RULE) || OTHER_POINTS.contains(point)
                ? entering(point, method)
                : method;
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
        if (point.equals(EVERY_RULE)) {
          visitVarInsn(Opcodes.ALOAD, 0);
        } else {
          visitLdcInsn(point);
        }
        visitMethodInsn(
            Opcodes.INVOKESTATIC,
            Type.getInternalName(FaultyBellows.class),
            "enter",
            "(Ljava/lang/Object;)V",
            false);
      }
    };
  }
}
