package dev.ratelimit.sample.system;

import static dev.ratelimit.sample.system.Program.HOST;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class FleetIT {

  private final int port = Program.freePorts(4);

  @Test
  void theScriptShowsSharedCountsAndStopsEverything() {
    try (Program fleet = fleet()) {
      assertThat(fleet.awaitExit()).as(fleet::output).isZero();
      assertThat(fleet.output())
          .contains("401 from node-1", "401 from node-2")
          .containsSubsequence("failed logins", "4 left", "3 left", "2 left", "1 left", "429");
    }
    assertThat(IntStream.range(port, port + 4)).allMatch(Program::isFree);
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "Needs a second loopback address")
  void clientsBehindTheBalancerAreCountedApart() throws IOException {
    try (Program fleet = fleet("--keep")) {
      fleet.awaitOutput("Ctrl-C");
      assertThat(failedLoginFrom(HOST)).startsWith("HTTP/1.1 429");
      assertThat(failedLoginFrom("127.0.0.2")).startsWith("HTTP/1.1 401");
    }
    assertThat(IntStream.range(port, port + 4)).allMatch(Program::isFree);
  }

  @Test
  void theScriptNamesAPortThatIsTaken() throws IOException {
    try (ServerSocket taken = new ServerSocket(port + 3, 0, InetAddress.getLoopbackAddress());
        Program fleet = fleet()) {
      assertThat(fleet.awaitExit()).isOne();
      assertThat(fleet.output()).startsWith("Port " + taken.getLocalPort() + " is in use");
    }
  }

  private Program fleet(String... arguments) {
    return Program.start(
        Path.of("fleet.sh").toAbsolutePath(),
        Map.of("PORT", "" + port, "RATELIMIT_REDIS_TIMEOUT", "10s"),
        List.of(arguments));
  }

  /** On a socket, because Java 17's HTTP client cannot choose its own address. */
  private String failedLoginFrom(String address) throws IOException {
    try (Socket socket = new Socket(HOST, port, InetAddress.getByName(address), 0)) {
      socket
          .getOutputStream()
          .write("POST /login?email=a&password=b HTTP/1.0\r\n\r\n".getBytes(US_ASCII));
      return new String(socket.getInputStream().readAllBytes(), US_ASCII);
    }
  }
}
