package dev.ratelimit.sample.system;

import static dev.ratelimit.sample.system.Program.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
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

class PlaygroundIT {

  private static final int PORT = Program.freePorts(1);
  private static final String HOME = home(PORT);
  private static final int LARGEST_BURST = 150;

  @AutoClose
  @SuppressWarnings("UnusedVariable") // JUnit reads it.
  private static Program sample;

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
    assertThat(browser.number("#refused")).isPositive().isEqualTo(browser.number("#given-up"));
    assertThat(browser.text("#remaining")).endsWith(" of " + limit);
    assertThat(browser.text("#wire"))
        .contains("HTTP 429", "retry-after: ", "x-ratelimit-limit: " + limit + "\n")
        .contains("application/problem+json", '"' + policy + '"');
  }

  @Test
  void proTakesTheLargestBurst() {
    pick("pro");
    sendLargestBurst();

    assertThat(browser.number("#allowed")).isEqualTo(LARGEST_BURST);
    assertThat(browser.text("#remaining")).endsWith(" of 2000");
    assertThat(browser.text("#wire"))
        .contains("X-API-Key: pro-demo-key", "Nothing has been refused");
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
    assertThat(browser.number("#given-up")).isZero();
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
    assertThat(browser.number("#allowed") + browser.number("#given-up"))
        .isEqualTo(3 * LARGEST_BURST);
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

    assertThat(browser.text("[role=alert]")).contains("did not answer");
    assertThat(browser.number("#given-up")).isEqualTo(LARGEST_BURST);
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
  @ValueSource(ints = {320, 768, 900, 1280})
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
