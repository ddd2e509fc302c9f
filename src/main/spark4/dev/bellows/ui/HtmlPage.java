package dev.bellows.ui;

import dev.bellows.catalyst.Scala;
import jakarta.servlet.http.HttpServletRequest;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.spark.ui.SparkUITab;
import org.apache.spark.ui.UIUtils$;
import org.apache.spark.ui.WebUIPage;
import scala.Function0;
import scala.Option;
import scala.collection.immutable.Seq;
import scala.xml.Node;
import scala.xml.Unparsed;

/** A page in Spark's frame, as Spark 4 spells it. */
abstract class HtmlPage extends WebUIPage {
  private static final Method FRAME =
      Arrays.stream(UIUtils$.class.getMethods())
          .filter(method -> method.getName().equals("headerSparkPage"))
          .findFirst()
          .orElseThrow();

  private final SparkUITab tab;

  HtmlPage(SparkUITab tab) {
    super("");
    this.tab = tab;
  }

  /**
   * @param root the address of the application's UI
   */
  abstract Html body(String root, UnaryOperator<String> parameters);

  @Override
  @SuppressWarnings("unchecked") // The frame is called by reflection.
  public final Seq<Node> render(HttpServletRequest request) {
    String root = UIUtils$.MODULE$.prependBaseUri(request, tab.basePath(), "");
    Seq<Node> body = Scala.seqOf(new Unparsed(body(root, request::getParameter).markup()));
    Function0<Seq<Node>> content = () -> body;
    List<Object> arguments =
        new ArrayList<>(List.of(request, tab.name(), content, tab, Option.empty()));
    // The switches for optional scripts grow in number within Spark 4; this page needs none.
    arguments.addAll(Collections.nCopies(FRAME.getParameterCount() - arguments.size(), false));
    try {
      return (Seq<Node>) FRAME.invoke(UIUtils$.MODULE$, arguments.toArray());
    } catch (ReflectiveOperationException failure) {
      throw new LinkageError("Spark's page frame has changed", failure);
    }
  }
}
