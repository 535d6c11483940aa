package dev.ratelimit.sample.system;

import static dev.ratelimit.sample.system.Program.patiently;
import static java.util.Comparator.comparing;
import static java.util.function.Predicate.not;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.Keys;
import org.openqa.selenium.interactions.Actions;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class PlaygroundIT {

  private static final int PORT = Program.freePorts(1);
  private static final String HOME = home(PORT);
  private static final int LARGEST_BURST = 150;
  private static final String ANONYMOUS = "";
  private static final String FREE = "free-demo-key";
  private static final String PRO = "pro-demo-key";
  private static final HttpClient HTTP = HttpClient.newHttpClient();

  @AutoClose private static Program sample;

  @AutoClose private static Browser browser;

  @BeforeAll
  static void start() {
    browser = Browser.start();
    sample = Program.sample(PORT);
  }

  @BeforeEach
  void open() {
    browser.open(HOME, 1280);
  }

  @ParameterizedTest
  @CsvSource({
    "token-bucket, token-bucket, 10",
    "leaky-bucket, leaky-bucket, 5",
    "fixed-window, fixed-window, 10",
    "sliding-window-log, sliding-window-log, 10",
    "sliding-window-counter, sliding-window-counter, 10",
    "anonymous, plan, 20",
    "free, plan, 100"
  })
  void burstsEndInThePolicysOwn429(String target, String policy, int limit) {
    pick(target);
    sendLargestBurst();
    sendLargestBurst();

    assertThat(browser.number("#allowed") + browser.number("#refused"))
        .isEqualTo(2 * LARGEST_BURST);
    assertThat(browser.number("#refused")).isPositive();
    assertThat(browser.number("#not-sent")).isZero();
    awaitText("#remaining", " of " + limit);
    assertThat(browser.text("#wire"))
        .contains("HTTP 429", "retry-after: ", "x-ratelimit-limit: " + limit + "\n")
        .contains("application/problem+json", '"' + policy + '"');
  }

  @Test
  void proTakesTheLargestBurst() {
    pick("pro");
    sendLargestBurst();

    assertThat(browser.number("#allowed")).isEqualTo(LARGEST_BURST);
    awaitText("#remaining", " of 2000");
    assertThat(browser.text("#wire"))
        .contains("X-API-Key: pro-demo-key", "Nothing has been refused");
  }

  @Test
  void remainingIsTheServersFigureAfterABurstAndMidwayThroughTheRefill() {
    pick("free");
    sendLargestBurst();
    patiently().until(() -> remainingOnPage() < 25);
    assertThat(remainingComparedWithServer(FREE, "plan")).isLessThan(50);

    // Seldom enough to stay within the usage path's own limit.
    patiently()
        .pollInterval(Duration.ofSeconds(1))
        .until(() -> remainingOnServer(FREE, "plan") >= 50);
    assertThat(remainingComparedWithServer(FREE, "plan")).isBetween(50, 99);
  }

  @Test
  void aParallelBurstOfExactlyTheLimitLeavesNothing() {
    pick("sliding-window-log");
    awaitText("#remaining", "10 of 10");
    sendBurstOfTen();

    assertThat(browser.number("#allowed")).isEqualTo(10);
    patiently().until(() -> remainingOnPage() == 0);
    assertThat(remainingOnServer(ANONYMOUS, "sliding-window-log")).isZero();
  }

  @Test
  void theChartDrawsNoGradualRefillForAFixedWindow() {
    pick("fixed-window");
    // A burst that crosses the end of a window leaves the next one partly used.
    patiently()
        .until(
            () -> {
              browser.one("#clear").click();
              sendLargestBurst();
              return remainingOnServer(ANONYMOUS, "fixed-window") == 0;
            });
    patiently().until(() -> remainingOnPage() == 0);
    awaitText("#remaining", "10 of 10");

    List<String> heights =
        browser.evaluate(
            """
            const dots = document.querySelector('#chart .dots').getAttribute('d');
            return [...dots.matchAll(/,([\\d.]+)h0/g)].map((dot) => dot[1]);
            """);
    String empty = heights.stream().max(comparing(Double::valueOf)).orElseThrow();
    assertThat(heights.stream().dropWhile(not(empty::equals)).distinct()).hasSize(2);
    assertThat(browser.all("#chart .remaining:not(.dots, text)")).isEmpty();
  }

  @Test
  void afterClearThePageShowsWhatIsStillUsed() {
    pick("anonymous");
    sendLargestBurst();
    browser.one("#clear").click();

    awaitText("#explanation", "from earlier requests. Clear resets only this page.");
    assertThat(remainingComparedWithServer(ANONYMOUS, "plan")).isLessThan(20);
    sendLargestBurst();
    assertThat(browser.text("#explanation")).contains("Earlier requests had already used");
  }

  @Test
  void theUsageTableListsEveryLimitOfTheCallerWithItsQuota() {
    pick("pro");
    sendBurstOfTen();

    List<JsonNode> limits = limitsOnServer(PRO);
    JsonNode quota =
        limits.stream()
            .filter(limit -> limit.path("limit").asString().equals("1000000/month soft"))
            .findFirst()
            .orElseThrow();
    int used = quota.path("used").asInt();
    assertThat(used).isGreaterThanOrEqualTo(10);
    patiently()
        .untilAsserted(
            () ->
                assertThat(browser.text("#limits"))
                    .contains("plan 1000000/month soft %d %d".formatted(used, 1_000_000 - used)));
    assertThat(browser.all("#limits tr")).hasSameSizeAs(limits);
    assertThat(browser.text("#caller")).contains("acme", "pro");
  }

  @Test
  void theLeakyBucketsFivePlacesAreExplained() {
    pick("leaky-bucket");

    awaitText("#remaining", " of 5");
    assertThat(browser.text("#outcome")).contains("Remaining places", "four in the queue");
  }

  @Test
  void stopEndsAPoliteBurstWhileTheServerHangs() {
    browser.one("#polite").click();
    browser.one("#size").sendKeys(Keys.END);
    sample.whileSuspended(
        () -> {
          browser.one("#burst").click();
          awaitText("#problem", "did not answer within 4 seconds.");
          assertThat(browser.text("#remaining")).isEqualTo("–");
          assertThat(browser.number("#waiting")).isEqualTo(LARGEST_BURST);

          browser.one("#stop").click();
          patiently().until(() -> browser.number("#waiting") == 0);
          assertThat(browser.number("#not-sent")).isEqualTo(LARGEST_BURST - 1);
          assertThat(browser.text("#explanation")).contains("1 got an error or no answer");
        });

    awaitText("#remaining", " of 10");
    assertThat(browser.text("#problem")).isEmpty();
  }

  @Test
  void aPhoneShowsTheResultOrTheErrorOfABurst() throws IOException {
    browser.open(HOME, 390, 664);
    sendLargestBurst();
    browser.saveScreenshot("phone.png");
    assertThat(List.of("#allowed", "#remaining", "#stop")).allMatch(browser::isOnScreen);

    browser.open(HOME + "index.html", 390, 664);
    sample.whileSuspended(
        () -> {
          browser.one("#burst").click();
          awaitText("#problem", "did not answer within 4 seconds.");
          assertThat(List.of("#problem", "#waiting", "#stop")).allMatch(browser::isOnScreen);
        });
  }

  @Test
  void aStreamIsDrawnUntilItIsCleared() throws IOException {
    browser.one("#rate").sendKeys(Keys.END);
    browser.one("#stream").click();
    patiently()
        .until(
            () ->
                !browser.all("#chart rect.allowed:not([height='0'])").isEmpty()
                    && !browser.all("#chart rect.refused:not([height='0'])").isEmpty());
    browser.saveScreenshot("stream.png");

    browser.one("#stream").click();
    patiently().until(() -> browser.number("#waiting") == 0);
    assertThat(browser.text("#stream")).isEqualTo("Start stream");
    assertThat(browser.one("#summary").getDomProperty("textContent"))
        .isEqualTo(
            "%d allowed, %d refused.", browser.number("#allowed"), browser.number("#refused"));

    browser.one("#clear").click();
    assertThat(browser.number("#refused")).isZero();
    assertThat(browser.all("#chart rect")).isEmpty();
  }

  @Test
  void thePoliteClientWaitsAndLosesNothing() {
    browser.one("#polite").click();
    browser.one("#burst").click();
    patiently().until(() -> browser.number("#waiting") == 0);

    assertThat(browser.number("#allowed")).isEqualTo(25);
    assertThat(browser.number("#not-sent")).isZero();
    assertThat(browser.text("#explanation"))
        .contains("More than 10 were allowed, because")
        .contains("retried " + browser.number("#refused") + " of the refusals");
    assertThat(browser.text("#backoff")).contains("Retry-After 1 s + jitter");
    // From the browser's own record of the network, not from the page's.
    List<Map<String, Number>> retries =
        browser.evaluate(
            """
            const calls = performance.getEntriesByName(new URL('playground/token-bucket', location));
            return calls.flatMap((call, i) => call.responseStatus !== 429 ? [] : [{
              status: calls[i + 1].responseStatus,
              afterMillis: calls[i + 1].startTime - call.startTime,
            }]);
            """);
    assertThat(retries)
        .isNotEmpty()
        .allSatisfy(
            retry -> {
              assertThat(retry.get("status").intValue()).isEqualTo(204);
              assertThat(retry.get("afterMillis").doubleValue()).isGreaterThan(990);
            });
  }

  @Test
  void thePoliteClientsBacklogIsBoundedAndCanBeDropped() {
    browser.one("#polite").click();
    browser.one("#size").sendKeys(Keys.END);
    browser.one("#burst").click();
    browser.one("#burst").click();
    browser.one("#burst").click();
    assertThat(browser.number("#waiting")).isBetween(1, 200);

    browser.one("#polite").click();
    patiently().until(() -> browser.number("#waiting") == 0);
    assertThat(browser.number("#allowed")).isLessThan(200);
    // The request whose turn it was may have ended as a refusal.
    assertThat(browser.number("#allowed") + browser.number("#not-sent"))
        .isBetween(3 * LARGEST_BURST - 1, 3 * LARGEST_BURST);
  }

  @ParameterizedTest
  @CsvSource({"1, 1", "2, 2", "3, 4", "4, 4"})
  void jitterFillsARangeThatDoublesUpToACap(int attempt, double seconds) {
    assertThat(extraWaits(429, "{ 'Retry-After': '3' }", attempt))
        .hasSize(1000)
        .allMatch(extra -> extra >= 0 && extra < seconds)
        .anyMatch(extra -> extra < 0.1 * seconds)
        .anyMatch(extra -> extra > 0.9 * seconds);
  }

  @ParameterizedTest
  @CsvSource(
      quoteCharacter = '"',
      value = {
        "429, { 'Retry-After': '1' }, 5",
        "429, { 'Retry-After': '61' }, 1",
        "429, { 'Retry-After': 'soon' }, 1",
        "429, {}, 1",
        "403, { 'Retry-After': '1' }, 1"
      })
  void thePoliteClientKnowsWhenToGiveUp(int status, String headers, int attempt) {
    assertThat(extraWaits(status, headers, attempt)).isEmpty();
  }

  @Test
  void aServerThatHasGoneIsReported() {
    int port = Program.freePorts(1);
    try (Program shortLived = Program.sample(port)) {
      browser.open(home(port), 1280);
    }
    sendLargestBurst();

    awaitText("[role=alert]", "did not answer. Is the sample still running?");
    assertThat(browser.text("#explanation")).contains(LARGEST_BURST + " got an error or no answer");
  }

  @Test
  void itWorksByKeyboardAndEveryControlHasAName() {
    new Actions(browser.driver())
        .sendKeys(Keys.TAB, Keys.ARROW_DOWN, Keys.ARROW_DOWN, Keys.TAB, Keys.TAB, Keys.ENTER)
        .perform();

    assertThat(browser.text("#title")).isEqualTo("Fixed window");
    patiently().until(() -> browser.number("#allowed") + browser.number("#refused") == 25);
    assertThat(browser.all("input, button, meter, svg"))
        .allSatisfy(control -> assertThat(control.getAccessibleName()).isNotBlank());
  }

  @ParameterizedTest
  @ValueSource(ints = {320, 390, 768, 900, 1280})
  void itFitsTheScreen(int width) throws IOException {
    browser.open(HOME, width);
    sendLargestBurst();
    browser.saveScreenshot("width-" + width + ".png");

    List<String> overflowing =
        browser.evaluate(
            """
            return [...document.querySelectorAll('html, .card')]
              .filter((box) => box.scrollWidth > box.clientWidth)
              .map((box) => box.id || box.tagName);
            """);
    assertThat(overflowing).isEmpty();
  }

  @Test
  void itLoadsNothingFromOutside() {
    List<String> loaded =
        browser.evaluate(
            "return performance.getEntriesByType('resource').map(({ name }) => name);");
    assertThat(loaded).isNotEmpty().allMatch(url -> url.startsWith(HOME));
  }

  private static String home(int port) {
    return "http://" + Program.HOST + ":" + port + "/";
  }

  private static void pick(String target) {
    browser.one("[value=" + target + "]").click();
  }

  private static void sendLargestBurst() {
    browser.one("#size").sendKeys(Keys.END);
    browser.one("#burst").click();
    patiently().until(() -> browser.number("#waiting") == 0);
  }

  private static void sendBurstOfTen() {
    browser.one("#size").sendKeys(Keys.HOME, Keys.ARROW_RIGHT);
    browser.one("#burst").click();
    patiently().until(() -> browser.number("#waiting") == 0);
  }

  private static void awaitText(String selector, String ending) {
    patiently().untilAsserted(() -> assertThat(browser.text(selector)).endsWith(ending));
  }

  /** Returns the page's figure, after checking it between two readings of a refilling limit. */
  private static int remainingComparedWithServer(String key, String policy) {
    int before = remainingOnServer(key, policy);
    int shown = patiently().until(PlaygroundIT::remainingOnPage, figure -> figure >= before);
    assertThat(shown).isLessThanOrEqualTo(remainingOnServer(key, policy));
    return shown;
  }

  private static int remainingOnPage() {
    String figure =
        patiently().until(() -> browser.text("#remaining"), text -> text.contains(" of "));
    return Integer.parseInt(figure.substring(0, figure.indexOf(' ')));
  }

  private static int remainingOnServer(String key, String policy) {
    return limitsOnServer(key).stream()
        .filter(limit -> limit.path("policy").asString().equals(policy))
        .mapToInt(limit -> limit.path("remaining").asInt())
        .min()
        .orElseThrow();
  }

  private static List<JsonNode> limitsOnServer(String key) {
    HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(HOME + "rate-limit"));
    if (!key.equals(ANONYMOUS)) {
      request.header("X-API-Key", key);
    }
    String usage =
        HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString()).join().body();
    return new JsonMapper().readTree(usage).path("limits").valueStream().toList();
  }

  /** Asks 1,000 times how long to wait beyond {@code Retry-After}. Giving up adds no entry. */
  private static List<Double> extraWaits(int status, String headers, int attempt) {
    List<Number> waits =
        browser.evaluate(
            """
            const { retryWait } = await import('./backoff.js');
            const response = new Response('', { status: %d, headers: %s });
            return Array.from({ length: 1000 }, () => retryWait(response, %d))
              .filter(Boolean)
              .map((wait) => wait.retryAfter + wait.jitter - response.headers.get('Retry-After'));
            """
                .formatted(status, headers, attempt));
    return waits.stream().map(Number::doubleValue).toList();
  }
}
