package dev.ratelimit.sample.system;

import static dev.ratelimit.sample.system.Program.HOST;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.springframework.web.client.RestClient;
import tools.jackson.databind.JsonNode;

/** A real Prometheus, which scrapes one node as the job {@code invoices} every second. */
final class Prometheus implements AutoCloseable {

  private final Program program;
  private final RestClient api;

  Prometheus(Path directory, int nodePort, String rules) throws IOException {
    Files.writeString(directory.resolve("rules.yml"), rules);
    Path configuration =
        Files.writeString(
            directory.resolve("prometheus.yml"),
            """
            global: { scrape_interval: 1s, evaluation_interval: 1s }
            rule_files: [rules.yml]
            scrape_configs:
              - job_name: invoices
                metrics_path: /actuator/prometheus
                static_configs:
                  - targets: ["%s:%d"]
            """
                .formatted(HOST, nodePort));
    String address = HOST + ":" + Program.freePorts(1);
    api = RestClient.create("http://" + address + "/api/v1");
    program =
        Program.start(
                "prometheus",
                "--config.file=" + configuration,
                "--storage.tsdb.path=" + directory.resolve("data"),
                "--web.listen-address=" + address)
            .awaitOutput("Server is ready");
  }

  /** Returns the present value of each series. Throws if the query is not valid. */
  List<Double> query(String query) {
    return get("/query?query={query}", query)
        .path("result")
        .valueStream()
        .map(series -> Double.valueOf(series.at("/value/1").asString()))
        .toList();
  }

  List<String> labelValues(String selector, String label) {
    return get("/label/{label}/values?match[]={selector}", label, selector)
        .valueStream()
        .map(JsonNode::asString)
        .toList();
  }

  List<String> rules() {
    return get("/rules").findValues("rules").stream()
        .flatMap(JsonNode::valueStream)
        .map(rule -> rule.path("name").asString())
        .toList();
  }

  List<JsonNode> firingAlerts() {
    return get("/alerts")
        .path("alerts")
        .valueStream()
        .filter(alert -> alert.path("state").asString().equals("firing"))
        .toList();
  }

  @Override
  public void close() {
    program.close();
  }

  private JsonNode get(String path, Object... variables) {
    return api.get().uri(path, variables).retrieve().body(JsonNode.class).path("data");
  }
}
