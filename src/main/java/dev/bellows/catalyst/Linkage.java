package dev.bellows.catalyst;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.xbean.asm9.ClassReader;
import org.apache.xbean.asm9.ClassVisitor;
import org.apache.xbean.asm9.FieldVisitor;
import org.apache.xbean.asm9.MethodVisitor;
import org.apache.xbean.asm9.Opcodes;
import org.apache.xbean.asm9.Type;
import org.jspecify.annotations.Nullable;

/**
 * Checks that Spark has every class, method and field that Bellows names. The JVM would find a
 * missing one only in the middle of a query, perhaps in one that can no longer run without us.
 */
public final class Linkage {
  // Tags of constant pool entries, from the class file format.
  private static final int CLASS = 7;
  private static final Set<Integer> MEMBER = Set.of(9, 10, 11);

  private final ClassLoader loader;
  private final String ownPackage;
  private final Map<String, Optional<Shape>> shapes = new HashMap<>();

  /** What a class declares, each member as its name and descriptor. */
  private record Shape(Set<String> members, List<String> supertypes) {}

  private Linkage(Class<?> entry) {
    this.loader = entry.getClassLoader();
    this.ownPackage = entry.getPackageName().replace('.', '/') + "/";
  }

  /** Searches all that {@code entry} reaches in its package and beneath it, loading no class. */
  public static Optional<String> firstMissingFrom(Class<?> entry) {
    return new Linkage(entry)
        .search(Type.getInternalName(entry))
        .map(name -> name.replace('/', '.'));
  }

  private Optional<String> search(String entry) {
    Set<String> seen = new HashSet<>(Set.of(entry));
    Deque<String> waiting = new ArrayDeque<>(seen);
    while (!waiting.isEmpty()) {
      ClassReader user = read(waiting.remove()).orElseThrow();
      char[] buffer = new char[user.getMaxStringLength()];
      for (int index = 1; index < user.getItemCount(); index++) {
        // The slot after a long or a double is empty.
        int at = user.getItem(index);
        int tag = at == 0 ? 0 : user.readByte(at - 1);
        if (tag == CLASS) {
          String type = user.readUTF8(at, buffer);
          if (isChecked(type) && seen.add(type)) {
            if (type.startsWith(ownPackage)) {
              waiting.add(type);
            } else if (loader.getResource(type + ".class") == null) {
              return Optional.of(type);
            }
          }
        } else if (MEMBER.contains(tag)) {
          String owner = user.readClass(at, buffer);
          int signature = user.getItem(user.readUnsignedShort(at + 2));
          String name = user.readUTF8(signature, buffer);
          if (isChecked(owner) && !has(owner, name + ":" + user.readUTF8(signature + 2, buffer))) {
            return Optional.of(owner + "." + name);
          }
        }
      }
    }
    return Optional.empty();
  }

  /** Our own classes count, since they inherit from Spark's. */
  private boolean isChecked(String type) {
    return type.startsWith("org/apache/spark/") || type.startsWith(ownPackage);
  }

  private boolean has(String type, String member) {
    Shape shape = shapes.computeIfAbsent(type, this::shapeOf).orElse(null);
    if (shape == null) {
      return false;
    }
    return shape.members().contains(member)
        || (!member.startsWith("<init>")
            && shape.supertypes().stream().anyMatch(parent -> has(parent, member)));
  }

  private Optional<Shape> shapeOf(String type) {
    return read(type).map(Linkage::shapeOf);
  }

  private static Shape shapeOf(ClassReader type) {
    Set<String> members = new HashSet<>();
    type.accept(
        new ClassVisitor(Opcodes.ASM9) {
          @Override
          public @Nullable MethodVisitor visitMethod(
              int access, String name, String descriptor, String generic, String[] thrown) {
            members.add(name + ":" + descriptor);
            return null;
          }

          @Override
          public @Nullable FieldVisitor visitField(
              int access, String name, String descriptor, String generic, Object value) {
            members.add(name + ":" + descriptor);
            return null;
          }
        },
        ClassReader.SKIP_CODE | ClassReader.SKIP_DEBUG);
    List<String> supertypes = new ArrayList<>(List.of(type.getInterfaces()));
    Optional.ofNullable(type.getSuperName()).ifPresent(parent -> supertypes.add(0, parent));
    return new Shape(members, supertypes);
  }

  private Optional<ClassReader> read(String type) {
    try (InputStream in = loader.getResourceAsStream(type + ".class")) {
      if (in == null) {
        return Optional.empty();
      }
      byte[] bytes = in.readAllBytes();
      // ASM refuses the classes of a JDK newer than itself, though these parts of them are alike.
      bytes[7] = Opcodes.V17;
      return Optional.of(new ClassReader(bytes));
    } catch (IOException unreadable) {
      throw new UncheckedIOException(unreadable);
    }
  }
}
