package dev.ratelimit.callers

import java.net.http.HttpResponse
import java.net.http.WebSocket
import java.net.http.WebSocketHandshakeException
import java.util.UUID
import java.util.concurrent.CompletableFuture
import java.util.concurrent.TimeUnit
import org.assertj.core.api.Assertions.assertThat
import org.assertj.core.api.Assertions.assertThatThrownBy
import org.awaitility.Awaitility.await
import org.junit.jupiter.api.AfterAll
import org.junit.jupiter.api.AfterEach
import org.junit.jupiter.api.BeforeAll
import org.junit.jupiter.api.Tag
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.TestInstance
import org.junit.jupiter.api.condition.EnabledForJreRange
import org.junit.jupiter.api.condition.JRE
import org.junit.jupiter.params.ParameterizedTest
import org.junit.jupiter.params.provider.MethodSource
import org.junit.jupiter.params.provider.ValueSource

/**
 * The right caller is charged once, holds its permit until the work ends, and is refused properly.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class CallerContract(
  private val stack: Stack,
  private val virtualThreads: Boolean = false,
) {
  private lateinit var node: Node

  @BeforeAll
  fun start() {
    node = Node(stack, virtualThreads)
  }

  @AfterEach
  fun finishWork() {
    node.work.finish()
  }

  @AfterAll
  fun stop() {
    node.close()
  }

  fun paths(): List<String> {
    val coroutines = listOf("suspending", "suspendingUnit", "suspendingFlow", "coldFlow")
    val others =
      "plain future mono flux publisher jdkPublisher deferred single maybe completable flowable observable uni multi"
        .split(" ")
    return (coroutines + others).map { "/coroutine/$it" } +
      listOf("suspending", "coldFlow").map { "/flow/$it" } +
      listOf("mono", "flux").map { "/reactor/$it" } +
      others.map { "/executor/$it" } +
      listOf("plain", "future", "mono", "single", "suspending", "coldFlow").map { "/handler/$it" }
  }

  fun sockets() =
    listOf("/sockets/plain") +
      if (stack.type == "servlet") listOf("/sockets/sockjs/websocket") else listOf()

  @ParameterizedTest
  @MethodSource("paths")
  fun `a request keeps the contract`(path: String) =
    check({ node.get(path, it) }, { assertThat(it.statusCode()).isEqualTo(200) }) {
      assertThat(it.statusCode()).isEqualTo(429)
      assertThat(it.headers().firstValue("Retry-After")).isPresent()
      assertThat(it.body()).contains("quota-exceeded")
    }

  @ParameterizedTest
  @ValueSource(
    strings =
      ["plain", "future", "mono", "single", "suspending", "throughService", "book { author }"]
  )
  fun `a GraphQL field keeps the contract`(field: String) =
    check(
      { node.query("{ $field }", it) },
      { assertThat(it.body()).contains("done").doesNotContain("errors") },
    ) {
      assertThat(it.body())
        .contains("\"classification\":\"RATE_LIMITED\"")
        .containsPattern("\"retryAfter\":\\d+")
        .doesNotContain("Exception")
    }

  @Test
  fun `a GraphQL subscription is counted for the caller of its socket`() {
    repeat(2) {
      val socket = node.open("/graphql", newCaller(), "graphql-transport-ws")
      assertThat(socket.ask("""{"type":"connection_init"}""")).contains("connection_ack")
      val subscribe = { id: Int ->
        socket.ask(
          """{"id":"$id","type":"subscribe","payload":{"query":"subscription { ticks }"}}"""
        )
      }
      repeat(2) { id ->
        assertThat(subscribe(id)).contains("\"tick\"")
        assertThat(socket.next()).contains("complete")
      }
      assertThat(subscribe(2)).contains("RATE_LIMITED", "retryAfter")
      socket.connection.abort()
    }
  }

  @ParameterizedTest
  @MethodSource("sockets")
  fun `a socket holds its permit until it is closed or dropped`(path: String) {
    val caller = newCaller()
    val endings =
      listOf<(WebSocket) -> Unit>(
        { it.sendClose(WebSocket.NORMAL_CLOSURE, "") },
        { it.abort() },
        { it.abort() },
      )
    for (end in endings) {
      val socket = await().ignoreExceptions().until({ node.open(path, caller) }) { true }
      assertThat(socket.ask("hello")).isNotNull()
      repeat(3) {
        assertThatThrownBy { node.open(path, caller) }
          .cause()
          .isInstanceOfSatisfying(WebSocketHandshakeException::class.java) {
            assertThat(it.response.statusCode()).isEqualTo(429)
          }
      }
      end(socket.connection)
    }
  }

  @ParameterizedTest
  @MethodSource("sockets")
  fun `each message is charged to the caller of its socket`(path: String) {
    repeat(2) {
      val socket = node.open(path, newCaller())
      assertThat(List(3) { socket.ask("hello") }).containsExactly("done", "done", "refused")
      socket.connection.abort()
    }
  }

  private fun check(
    send: (String) -> CompletableFuture<HttpResponse<String>>,
    assertServed: (HttpResponse<String>) -> Unit,
    assertRefused: (HttpResponse<String>) -> Unit,
  ) {
    val first = newCaller()
    repeat(2) { assertServed(send(first).join()) }
    assertRefused(send(first).join())

    val second = newCaller()
    node.work.hold()
    val running = send(second)
    assertThat(node.work.started.tryAcquire(20, TimeUnit.SECONDS)).isTrue()
    assertRefused(send(second).join())
    node.work.finish()
    assertServed(running.join())
    assertServed(send(second).join())
  }

  private fun newCaller() = UUID.randomUUID().toString()
}

@Tag("tomcat") class MvcTest : CallerContract(Stack.MVC)

@Tag("jetty") class MvcOnJettyTest : CallerContract(Stack.MVC)

@Tag("netty") class WebFluxTest : CallerContract(Stack.WEBFLUX)

@Tag("tomcat") class WebFluxOnTomcatTest : CallerContract(Stack.WEBFLUX)

@Tag("tomcat")
@EnabledForJreRange(min = JRE.JAVA_21)
class MvcOnVirtualThreadsTest : CallerContract(Stack.MVC, true)

@Tag("netty")
@EnabledForJreRange(min = JRE.JAVA_21)
class WebFluxOnVirtualThreadsTest : CallerContract(Stack.WEBFLUX, true)
