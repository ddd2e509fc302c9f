package dev.bellows.ui;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.Map;
import org.apache.spark.SecurityManager;
import org.apache.spark.SparkConf;
import org.apache.spark.deploy.history.FsHistoryProvider;
import org.apache.spark.deploy.history.HistoryServer;
import scala.Option;

/** A real history server over a folder with one log. This class does not refer to Bellows. */
final class History implements AutoCloseable {
  private final HistoryServer server;
  private final String application;

  History(Path logs, Map<String, String> settings) {
    SparkConf conf = new SparkConf().set("spark.history.fs.logDirectory", logs.toUri().toString());
    settings.forEach(conf::set);
    FsHistoryProvider provider = new FsHistoryProvider(conf);
    provider.start();
    provider.checkForLogs();
    SecurityManager security =
        new SecurityManager(conf, Option.empty(), SecurityManager.$lessinit$greater$default$3());
    server = new HistoryServer(conf, provider, security, 0);
    server.bind();
    application = provider.getListing().next().id();
  }

  /** Prints the page of jobs. */
  public static void main(String[] logs) throws Exception {
    try (History history = new History(Path.of(logs[0]), Map.of())) {
      System.out.println(history.page("/jobs/"));
    }
  }

  String address(String page) {
    return "http://127.0.0.1:" + server.boundPort() + "/history/" + application + page;
  }

  String page(String page) throws IOException, InterruptedException {
    return get(address(page));
  }

  static String get(String address) throws IOException, InterruptedException {
    HttpResponse<String> response =
        HttpClient.newBuilder()
            .followRedirects(HttpClient.Redirect.NORMAL)
            .build()
            .send(
                HttpRequest.newBuilder(URI.create(address)).build(),
                HttpResponse.BodyHandlers.ofString());
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    return response.body();
  }

  @Override
  public void close() {
    server.stop();
  }
}
