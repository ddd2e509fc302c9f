package dev.bellows.ui;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Headless Chromium, driven over the WebDriver protocol by the chromedriver on the PATH. */
final class Browser implements AutoCloseable {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Pattern STARTED = Pattern.compile("started successfully on port (\\d+)");

  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final Process driver;
  private String address;

  Browser() throws IOException, InterruptedException {
    driver = new ProcessBuilder("chromedriver", "--port=0").redirectErrorStream(true).start();
    String port =
        driver
            .inputReader()
            .lines()
            .map(STARTED::matcher)
            .filter(Matcher::find)
            .findFirst()
            .orElseThrow()
            .group(1);
    address = "http://127.0.0.1:" + port + "/session";
    List<String> flags =
        new ArrayList<>(
            List.of(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--window-size=1280,1100"));
    if (System.getProperty("user.name").equals("root")) {
      flags.add("--no-sandbox");
    }
    var options = Map.of("goog:chromeOptions", Map.of("args", flags));
    try {
      address +=
          "/"
              + post("", Map.of("capabilities", Map.of("alwaysMatch", options)))
                  .get("sessionId")
                  .asText();
    } catch (AssertionError | IOException failure) {
      driver.destroy();
      throw failure;
    }
  }

  void open(String page) throws IOException, InterruptedException {
    post("/url", Map.of("url", page));
  }

  void click(String selector) throws IOException, InterruptedException {
    JsonNode element = post("/element", Map.of("using", "css selector", "value", selector));
    post("/element/" + element.elements().next().asText() + "/click", Map.of());
  }

  String evaluate(String expression) throws IOException, InterruptedException {
    return post(
            "/execute/sync",
            Map.of("script", "return String(" + expression + ")", "args", List.of()))
        .asText();
  }

  void screenshot(Path file) throws IOException, InterruptedException {
    Files.write(file, Base64.getDecoder().decode(send(request("/screenshot")).asText()));
  }

  @Override
  public void close() throws IOException, InterruptedException {
    try {
      send(request("").DELETE());
    } finally {
      driver.destroy();
    }
  }

  private JsonNode post(String command, Object body) throws IOException, InterruptedException {
    return send(
        request(command).POST(HttpRequest.BodyPublishers.ofString(JSON.writeValueAsString(body))));
  }

  private HttpRequest.Builder request(String command) {
    return HttpRequest.newBuilder(URI.create(address + command));
  }

  private JsonNode send(HttpRequest.Builder request) throws IOException, InterruptedException {
    var response = client.send(request.build(), HttpResponse.BodyHandlers.ofString());
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    return JSON.readTree(response.body()).get("value");
  }
}
