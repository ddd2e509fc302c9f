package dev.bellows.ui;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import java.util.stream.Stream;
import org.apache.commons.text.StringEscapeUtils;

/** Markup. Whatever is put into a template is escaped, unless it is markup already. */
record Html(String markup) {
  static final Html NONE = new Html("");

  static Html of(String template, Object... values) {
    return new Html(template.formatted(Arrays.stream(values).map(Html::escape).toArray()));
  }

  static Html all(Stream<Html> parts) {
    return new Html(parts.map(Html::markup).collect(joining()));
  }

  private static String escape(Object value) {
    return value instanceof Html html
        ? html.markup
        : StringEscapeUtils.escapeHtml4(value.toString());
  }
}
