package dev.bellows.ui;

import dev.bellows.catalyst.Scala;
import java.util.function.UnaryOperator;
import javax.servlet.http.HttpServletRequest;
import org.apache.spark.ui.SparkUITab;
import org.apache.spark.ui.UIUtils$;
import org.apache.spark.ui.WebUIPage;
import scala.Option;
import scala.collection.immutable.Seq;
import scala.xml.Node;
import scala.xml.Unparsed;

/** A page in Spark's frame, as Spark 3 spells it. */
abstract class HtmlPage extends WebUIPage {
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
  public final Seq<Node> render(HttpServletRequest request) {
    String root = UIUtils$.MODULE$.prependBaseUri(request, tab.basePath(), "");
    Seq<Node> body = Scala.seqOf(new Unparsed(body(root, request::getParameter).markup()));
    return Scala.seq(
        Scala.list(
            UIUtils$.MODULE$.headerSparkPage(
                request, tab.name(), () -> body, tab, Option.empty(), false, false)));
  }
}
