package dev.ratelimit.web.servlet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.testing.App;
import dev.ratelimit.testing.Stack;
import dev.ratelimit.web.servlet.form.FormLimits;
import dev.ratelimit.web.servlet.form.Parameters;
import jakarta.servlet.AsyncContext;
import jakarta.servlet.ReadListener;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.HttpServletRequest;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.ResponseEntity;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.mock.web.MockHttpServletResponse;
import org.springframework.mock.web.MockServletContext;
import org.springframework.test.web.servlet.request.MockMvcRequestBuilders;
import org.springframework.util.MultiValueMap;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.multipart.MaxUploadSizeExceededException;

/** Counting by a parameter changes nothing in what a handler reads. */
@ParameterizedClass
@ValueSource(strings = {"tomcat", "jetty"})
class FormBodyTest {

  private static final String SETTINGS =
      """
      server: { tomcat.max-http-form-post-size: 50KB, jetty.max-http-form-post-size: 50KB }
      spring.servlet.multipart.max-file-size: 1KB
      ratelimit.policies:
        team: { paths: /hook/**, key: "param:team", limits: 1/day }
        trial: { paths: /trial/**, key: "param:team", limits: 1/day, shadow: true }
        method: { key: "param:team", limits: 1/day }
      """;

  private static final String[] FORM = {"Content-Type", "application/x-www-form-urlencoded"};
  private static final String ODD = "b=%7e+%2F&a=1&b=&flag&text=%C3%A9";
  private static App app;

  @Parameter String server;

  @RestController
  static class Hooks {
    @RequestMapping("/*/stream")
    byte[] stream(HttpServletRequest request) throws IOException {
      return request.getInputStream().readAllBytes();
    }

    @RequestMapping("/*/reader")
    String reader(HttpServletRequest request) throws IOException {
      return request.getReader().readLine();
    }

    @RequestMapping("/*/fields")
    String fields(@RequestParam MultiValueMap<String, String> fields) {
      return fields.toString();
    }

    @RequestMapping("/*/both")
    String both(@RequestBody byte[] body, @RequestParam String name) {
      return name + " " + body.length;
    }

    @RequestMapping("/*/listener")
    void withoutBlocking(HttpServletRequest request) throws IOException {
      AsyncContext async = request.startAsync();
      ServletInputStream in = async.getRequest().getInputStream();
      ByteArrayOutputStream body = new ByteArrayOutputStream();
      in.setReadListener(
          new ReadListener() {
            @Override
            public void onDataAvailable() throws IOException {
              for (int next; in.isReady() && (next = in.read()) >= 0; ) {
                body.write(next);
              }
            }

            @Override
            public void onAllDataRead() throws IOException {
              body.writeTo(async.getResponse().getOutputStream());
              async.complete();
            }

            @Override
            public void onError(Throwable failure) {
              async.complete();
            }
          });
    }

    @RequestMapping("/annotated")
    @RateLimited(policy = "method")
    String annotated(@RequestBody String body) {
      return body;
    }
  }

  @RestControllerAdvice
  static class Uploads {
    @ExceptionHandler
    ResponseEntity<String> tooLarge(MaxUploadSizeExceededException unused) {
      return ResponseEntity.status(418).body("too large");
    }
  }

  @BeforeParameterizedClassInvocation
  static void start(String server) {
    app =
        App.start(
            SETTINGS + (server.equals("jetty") ? Stack.JETTY : ""), Hooks.class, Uploads.class);
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    app.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"stream", "reader", "listener"})
  void theHandlerGetsTheBytesThatWereSent(String way) {
    String inQuery = "POST /hook/" + way + "?team=q-" + way + " " + ODD;
    String body = ODD + "&team=b-" + way;

    assertThat(app.send(inQuery, FORM).body()).isEqualTo(ODD);
    assertThat(app.send(inQuery, FORM).status()).isEqualTo(429);
    assertThat(app.send("POST /hook/" + way + " " + body, FORM).body()).isEqualTo(body);
    assertThat(app.send("POST /hook/" + way + "?te%61m=b%2D" + way, FORM).status()).isEqualTo(429);
  }

  @Test
  void theHandlerGetsTheParametersThatTheServerWouldGive() {
    String request = "/fields?a=0&z=9 " + ODD + "&team=fields";

    assertThat(app.send("POST /hook" + request, FORM).body())
        .isEqualTo(app.send("POST /unlimited" + request, FORM).body())
        .contains("a=[0, 1]", "b=[~ /, ]", "text=[é]");
    assertThat(app.send("POST /hook" + request, FORM).status()).isEqualTo(429);
  }

  @Test
  void aHandlerThatReadsTheBodyFirstGetsOnlyTheQuerysParameters() {
    assertThat(app.send("POST /unlimited/both?name=n name=body", FORM).body()).isEqualTo("n 9");
    assertThat(app.send("POST /unlimited/both?name=n 50%", FORM).body()).isEqualTo("n 3");
    // Jetty refuses to give any parameter of a form that is too large, with or without the limiter.
    assertThat(app.send("POST /trial/both?name=n " + "x".repeat(60_000), FORM).status())
        .isEqualTo(server.equals("jetty") ? 400 : 200);
  }

  @Test
  void theServersLimitOnFieldsHolds() {
    assertThat(app.send("POST /trial/fields team=t" + "&a=1".repeat(1_500), FORM).status())
        .isEqualTo(413);
  }

  @Test
  void aMockRequestsFieldsAreNotDoubled() {
    MockHttpServletRequest mock =
        MockMvcRequestBuilders.post("/")
            .queryParam("team", "q")
            .formField("team", "a")
            .buildRequest(new MockServletContext());
    HttpServletRequest kept =
        new Parameters(FormLimits.of(100, 100), () -> true)
            .keepingTheBody(mock, new MockHttpServletResponse());

    assertThat(Parameters.first(kept, "other")).isNull();
    assertThat(kept.getParameterValues("team")).containsExactly("q", "a");
  }

  @Test
  void aBodyThatIsNoFormAfterAllIsPassedOn() {
    String json = "{\"discount\":\"100%\"}";

    assertThat(app.send("POST /hook/stream " + json, FORM).body()).isEqualTo(json);
    assertThat(app.send("POST /trial/fields " + json, FORM).status()).isEqualTo(400);
  }

  @Test
  void anAnnotationCountsAFieldOfABodyThatHasBeenRead() {
    assertThat(
            Stream.of("one", "one", "two")
                .map(team -> app.send("POST /annotated?x=1 team=" + team, FORM).status()))
        .containsExactly(200, 429, 200);
  }

  @ParameterizedTest
  @ValueSource(strings = {"stream", "listener"})
  void aFormOverTheServersLimitIsPassedOnUnlessItHidesTheField(String way) {
    String padding = "pad=" + "x".repeat(60_000);
    String early = "team=early-" + way + "&" + padding;
    String late = padding + "&team=late";

    assertThat(app.send("POST /hook/" + way + " " + early, FORM).body()).isEqualTo(early);
    assertThat(app.send("POST /hook/" + way + "?team=large-" + way + " " + late, FORM).body())
        .isEqualTo(late);
    assertThat(app.send("POST /trial/" + way + " " + late, FORM).body()).isEqualTo(late);
    assertThat(app.send("POST /hook/" + way + " " + late, FORM).status()).isEqualTo(413);
    assertThat(app.send("POST /trial/fields " + late, FORM).status()).isEqualTo(413);
  }

  @Test
  void anUploadThatIsTooLargeReachesTheApplicationsOwnHandler() throws IOException {
    String upload =
        "--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"f\"\r\n\r\n%s\r\n--b--\r\n"
            .formatted("x".repeat(2_000));
    String head =
        "POST /trial/fields HTTP/1.0\r\nContent-Type: multipart/form-data; boundary=b\r\nContent-Length: %d\r\n\r\n";

    try (Socket client = new Socket(InetAddress.getLoopbackAddress(), app.uri("/").getPort())) {
      client.getOutputStream().write((head.formatted(upload.length()) + upload).getBytes(UTF_8));

      assertThat(new String(client.getInputStream().readNBytes(12), UTF_8)).endsWith("418");
    }
  }
}
