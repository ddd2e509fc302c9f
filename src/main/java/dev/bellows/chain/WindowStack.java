package dev.bellows.chain;

import dev.bellows.catalyst.RowPlacement;
import dev.bellows.catalyst.Scala;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.optimizer.CollapseWindow;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.jspecify.annotations.Nullable;

/** Windows with only projections between them, rearranged so that equal keys are neighbours. */
final class WindowStack {
  /** A window, and the columns computed just before it. */
  private record Unit(List<Alias> columns, Window window) {
    Stream<ExprId> reads() {
      return Stream.concat(columns.stream(), Scala.stream(window.expressions()))
          .flatMap(Definitions::idsReadBy);
    }

    Stream<ExprId> results() {
      return Scala.stream(window.windowExpressions()).map(NamedExpression::exprId);
    }

    Stream<ExprId> makes() {
      return Stream.concat(columns.stream().map(Alias::exprId), results());
    }

    boolean sortsLike(Unit other) {
      return keyOf(window).equals(keyOf(other.window))
          && canonical(window.orderSpec()).equals(canonical(other.window.orderSpec()));
    }
  }

  /**
   * Windows that follow one shuffle. Each sees ties as the one before left them, so they stay
   * together.
   */
  private record Segment(List<Unit> units) {
    Unit first() {
      return units.get(0);
    }

    Unit last() {
      return units.get(units.size() - 1);
    }
  }

  private final List<LogicalPlan> operators;
  private final LogicalPlan base;
  private final Definitions columns = new Definitions();
  private final Map<Expression, Attribute> firstNames = new HashMap<>();
  private final Map<ExprId, Attribute> sameAs = new HashMap<>();
  private final List<Segment> segments = new ArrayList<>();
  private int shufflesBefore;

  WindowStack(Window top) {
    Deque<LogicalPlan> stack = new ArrayDeque<>();
    LogicalPlan node = top;
    while (belongs(node, stack.peek())) {
      stack.push(node);
      node = node.children().head();
    }
    this.operators = List.copyOf(stack);
    this.base = node;
  }

  /** A projection under another stays there, where its columns are computed only when needed. */
  private static boolean belongs(LogicalPlan node, @Nullable LogicalPlan parent) {
    return (node instanceof Window
            || (node instanceof Project project
                && parent instanceof Window
                && !Definitions.reusesId(project)))
        && !RowPlacement.matters(node);
  }

  LogicalPlan base() {
    return base;
  }

  List<Window> windows() {
    return operators.stream().filter(Window.class::isInstance).map(Window.class::cast).toList();
  }

  int shufflesBefore() {
    return shufflesBefore;
  }

  int shufflesAfter() {
    int shuffles = 0;
    Set<Expression> placedBy = null;
    for (Segment segment : segments) {
      Set<Expression> key = keyOf(segment.first().window);
      if (placedBy == null || !key.containsAll(placedBy)) {
        placedBy = key;
        shuffles++;
      }
    }
    return shuffles;
  }

  void rearrange() {
    List<Window> pending = new ArrayList<>();
    List<Alias> between = new ArrayList<>();
    Set<Expression> placedBy = null;
    for (LogicalPlan operator : operators) {
      if (operator instanceof Window window) {
        if (placedBy == null || !keyOf(window).containsAll(placedBy)) {
          place(pending);
          pending.clear();
          placedBy = keyOf(window);
          shufflesBefore++;
        }
        between.forEach(this::define);
        between.clear();
        pending.add((Window) window.transformExpressionsUp(Scala.everywhere(this::firstName)));
      } else {
        Definitions.in((Project) operator).forEach(between::add);
      }
    }
    place(pending);
  }

  LogicalPlan build() {
    LogicalPlan plan = base;
    List<Unit> batch = new ArrayList<>();
    for (Unit unit : segments.stream().flatMap(segment -> segment.units.stream()).toList()) {
      Set<ExprId> results = batch.stream().flatMap(Unit::results).collect(Collectors.toSet());
      if (!batch.isEmpty()
          && (!unit.sortsLike(batch.get(0)) || unit.reads().anyMatch(results::contains))) {
        plan = build(batch, plan);
        batch.clear();
      }
      batch.add(unit);
    }
    plan = Definitions.compute(columns.all(), build(batch, plan));
    return Definitions.keep(operators.get(operators.size() - 1).output(), plan);
  }

  /** Independent windows with one sort, which Spark then makes one operator. */
  private static LogicalPlan build(List<Unit> batch, LogicalPlan input) {
    LogicalPlan plan =
        Definitions.compute(batch.stream().flatMap(unit -> unit.columns.stream()).toList(), input);
    for (Unit unit : batch) {
      plan = unit.window.withNewChildren(Scala.seqOf(plan));
    }
    return CollapseWindow.apply(plan);
  }

  /** Each call gives a computed key such as {@code to_date(ts)} a column of its own. */
  private void define(Alias alias) {
    Alias renamed = (Alias) alias.transformUp(Scala.everywhere(this::firstName));
    Attribute first =
        firstNames.putIfAbsent(renamed.child().canonicalized(), renamed.toAttribute());
    if (first != null && first.dataType().equals(renamed.dataType())) {
      sameAs.put(alias.exprId(), first);
    }
    columns.add(renamed);
  }

  private Expression firstName(Expression node) {
    return node instanceof Attribute column ? sameAs.getOrDefault(column.exprId(), column) : node;
  }

  private void place(List<Window> windows) {
    if (windows.isEmpty()) {
      return;
    }
    List<Unit> units = new ArrayList<>();
    for (Window window : windows) {
      List<Alias> needed = columns.neededBy(Scala.<Expression>list(window.expressions()));
      units.add(new Unit(new ArrayList<>(columns.take(needed)), window));
    }
    Segment segment = new Segment(units);
    Set<Expression> key = keyOf(segment.first().window);
    int earliest = lastIndex(0, other -> provides(other, segment));
    Predicate<Segment> sameKey = other -> keyOf(other.first().window).equals(key);
    int after = lastIndex(earliest, sameKey.and(other -> other.last().sortsLike(segment.first())));
    if (after < 0) {
      after = lastIndex(earliest, sameKey);
    }
    if (after >= 0) {
      segments.add(after + 1, segment);
    } else {
      // Computing a column before a new shuffle spares carrying its inputs through it.
      segment.first().columns.addAll(columns.take(computableBefore(segment)));
      segments.add(segment);
    }
  }

  /** The waiting columns that read nothing made by the segment. */
  private List<Alias> computableBefore(Segment segment) {
    Set<ExprId> later =
        segment.units.stream().flatMap(Unit::makes).collect(Collectors.toCollection(HashSet::new));
    List<Alias> ready = new ArrayList<>();
    for (Alias alias : columns.all()) {
      if (Definitions.idsReadBy(alias).anyMatch(later::contains)) {
        later.add(alias.exprId());
      } else {
        ready.add(alias);
      }
    }
    return ready;
  }

  private static boolean provides(Segment earlier, Segment later) {
    Set<ExprId> made = earlier.units.stream().flatMap(Unit::makes).collect(Collectors.toSet());
    return later.units.stream().flatMap(Unit::reads).anyMatch(made::contains);
  }

  private int lastIndex(int from, Predicate<Segment> test) {
    for (int i = segments.size() - 1; i >= Math.max(from, 0); i--) {
      if (test.test(segments.get(i))) {
        return i;
      }
    }
    return -1;
  }

  private static Set<Expression> keyOf(Window window) {
    return Set.copyOf(canonical(window.partitionSpec()));
  }

  private static List<Expression> canonical(
      scala.collection.Iterable<? extends Expression> values) {
    return Scala.<Expression>list(values).stream().map(Expression::canonicalized).toList();
  }
}
