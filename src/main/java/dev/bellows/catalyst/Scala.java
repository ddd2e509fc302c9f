package dev.bellows.catalyst;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import scala.Option;
import scala.PartialFunction;
import scala.collection.immutable.$colon$colon;
import scala.collection.immutable.List$;
import scala.collection.immutable.Seq;
import scala.runtime.AbstractPartialFunction;

/** Conversions between Java and Scala that compile on Scala 2.12 and 2.13 alike. */
public final class Scala {
  private Scala() {}

  public static <T> List<T> list(scala.collection.Iterable<? extends T> items) {
    List<T> list = new ArrayList<>();
    for (var iterator = items.iterator(); iterator.hasNext(); ) {
      list.add(iterator.next());
    }
    return list;
  }

  public static <T> Stream<T> stream(scala.collection.Iterable<T> items) {
    return Scala.<T>list(items).stream();
  }

  public static <T> Seq<T> seq(List<? extends T> items) {
    scala.collection.immutable.List<T> seq = List$.MODULE$.empty();
    for (var iterator = items.listIterator(items.size()); iterator.hasPrevious(); ) {
      seq = new $colon$colon<>(iterator.previous(), seq);
    }
    return seq;
  }

  public static <T> Seq<T> seqOf(T item) {
    return seq(List.of(item));
  }

  public static <T> scala.collection.Iterator<T> iterator(Iterator<T> items) {
    return new scala.collection.AbstractIterator<>() {
      @Override
      public boolean hasNext() {
        return items.hasNext();
      }

      @Override
      public T next() {
        return items.next();
      }
    };
  }

  public static <T> Optional<T> optional(Option<T> option) {
    return option.isDefined() ? Optional.of(option.get()) : Optional.empty();
  }

  /** The argument of Catalyst's {@code transform} methods; returning the same node keeps it. */
  public static <T> PartialFunction<T, T> everywhere(UnaryOperator<T> function) {
    return new AbstractPartialFunction<>() {
      @Override
      public boolean isDefinedAt(T node) {
        return true;
      }

      @Override
      public T apply(T node) {
        return function.apply(node);
      }
    };
  }
}
