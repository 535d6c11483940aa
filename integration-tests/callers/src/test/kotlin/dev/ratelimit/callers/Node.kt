package dev.ratelimit.callers

import dev.ratelimit.testing.RedisServer
import java.net.URI
import java.net.http.HttpClient
import java.net.http.HttpRequest
import java.net.http.HttpResponse
import java.net.http.WebSocket
import java.time.Duration
import java.util.concurrent.CompletableFuture
import java.util.concurrent.CompletionStage
import java.util.concurrent.LinkedBlockingQueue
import java.util.concurrent.TimeUnit
import org.springframework.boot.builder.SpringApplicationBuilder

/** A web stack. The class path chooses its server. */
enum class Stack(val type: String) {
  MVC("servlet"),
  WEBFLUX("reactive"),
}

/** The application on Redis and a free loopback port, and a client for it. */
class Node(stack: Stack, virtualThreads: Boolean, vararg settings: String) : AutoCloseable {
  private val http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build()
  private val context =
    SpringApplicationBuilder(Application::class.java)
      .properties(
        "spring.main.web-application-type=${stack.type}",
        "spring.threads.virtual.enabled=$virtualThreads",
        "spring.application.name=${RedisServer.freshPrefix()}",
        "spring.data.redis.host=${RedisServer.HOST}",
        "spring.data.redis.port=${RedisServer.shared().port()}",
      )
      .run(*settings.map { "--$it" }.toTypedArray())
  val address = "127.0.0.1:${context.environment.getProperty("local.server.port")}"
  val work: Work = context.getBean(Work::class.java)

  fun get(path: String, caller: String) = send(request(path, caller))

  fun query(query: String, caller: String) =
    send(
      request("/graphql", caller)
        .header("Content-Type", "application/json")
        .POST(HttpRequest.BodyPublishers.ofString("""{"query":"$query"}"""))
    )

  /** Throws if the handshake is refused. */
  fun open(path: String, caller: String, protocol: String? = null): Socket {
    val socket = Socket()
    val builder = http.newWebSocketBuilder().header("X-API-Key", caller)
    protocol?.let { builder.subprotocols(it) }
    socket.connection = builder.buildAsync(URI("ws://$address$path"), socket).join()
    return socket
  }

  override fun close() = context.close()

  private fun request(path: String, caller: String) =
    HttpRequest.newBuilder(URI("http://$address$path"))
      .header("X-API-Key", caller)
      .timeout(Duration.ofSeconds(20))

  private fun send(request: HttpRequest.Builder): CompletableFuture<HttpResponse<String>> =
    http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
}

class Socket : WebSocket.Listener {
  private val received = LinkedBlockingQueue<String>()
  lateinit var connection: WebSocket

  override fun onText(socket: WebSocket, text: CharSequence, last: Boolean): CompletionStage<*>? {
    received.add(text.toString())
    socket.request(1)
    return null
  }

  fun ask(text: String): String? {
    connection.sendText(text, true).join()
    return next()
  }

  fun next(): String? = received.poll(20, TimeUnit.SECONDS)
}
