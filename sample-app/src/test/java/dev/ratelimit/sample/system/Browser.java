package dev.ratelimit.sample.system;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** Headless Chromium, with a fresh profile. */
record Browser(ChromeDriver driver) implements AutoCloseable {

  static Browser start() {
    ChromeOptions options =
        new ChromeOptions()
            .setBinary(Program.find("chromium", "chromium-browser", "google-chrome").toFile())
            .addArguments(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync");
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox"); // Chromium does not start as root otherwise.
    }
    ChromeDriverService service =
        new ChromeDriverService.Builder()
            .usingDriverExecutable(Program.find("chromedriver").toFile())
            .build();
    return new Browser(new ChromeDriver(service, options));
  }

  void open(String url, int width) {
    open(url, width, 1000);
  }

  void open(String url, int width, int height) {
    driver.executeCdpCommand(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
    driver.get(url);
  }

  WebElement one(String selector) {
    return driver.findElement(By.cssSelector(selector));
  }

  List<WebElement> all(String selector) {
    return driver.findElements(By.cssSelector(selector));
  }

  String text(String selector) {
    return one(selector).getText();
  }

  int number(String selector) {
    return Integer.parseInt(text(selector));
  }

  boolean isOnScreen(String selector) {
    return (Boolean)
        driver.executeScript(
            """
            const { top, bottom, height } = arguments[0].getBoundingClientRect();
            return height > 0 && top >= 0 && bottom <= innerHeight;
            """,
            one(selector));
  }

  /** Runs the body of an async function in the page, and returns its list. */
  @SuppressWarnings("unchecked")
  <T> List<T> evaluate(String script) {
    return (List<T>) driver.executeScript("return (async () => {" + script + "})()");
  }

  void saveScreenshot(String name) throws IOException {
    Files.write(Program.OUTPUT.resolve(name), driver.getScreenshotAs(OutputType.BYTES));
  }

  @Override
  public void close() {
    driver.quit();
  }
}
