package dev.ratelimit.callers

import dev.ratelimit.RateLimited
import kotlin.system.exitProcess
import org.springframework.stereotype.Service
import org.springframework.web.bind.annotation.GetMapping
import org.springframework.web.bind.annotation.RestController
import reactor.core.publisher.Mono

@Service
@RateLimited("1000000000/s")
class TimedService {
  fun mono(): Mono<String> = Mono.just("ok")

  suspend fun suspending(): String = "ok"
}

@RestController
class TimedController(private val service: TimedService) {
  @GetMapping("/timed/mono") fun mono(): Mono<String> = service.mono()

  @GetMapping("/timed/suspend") suspend fun suspending(): String = service.suspending()

  @GetMapping("/timed/mono-unlimited") fun monoUnlimited(): Mono<String> = Mono.just("ok")

  @GetMapping("/timed/suspend-unlimited") suspend fun suspendingUnlimited(): String = "ok"
}

/**
 * Prints the median CPU time of a WebFlux request that calls an annotated Mono method, and a
 * suspend one.
 */
fun main() {
  Node(Stack.WEBFLUX, false).use { node ->
    val paths = listOf("mono-unlimited", "mono", "suspend-unlimited", "suspend")
    repeat(3) { paths.forEach { microsPerRequest(node, it) } }
    val rounds = List(5) { paths.associateWith { microsPerRequest(node, it) } }
    paths.forEach { path ->
      println("%-18s %.1f us".format(path, rounds.map { it.getValue(path) }.sorted()[2]))
    }
  }
  exitProcess(0)
}

private fun microsPerRequest(node: Node, path: String): Double {
  val report =
    ProcessBuilder("wrk", "-t1", "-c64", "-d3s", "http://${node.address}/timed/$path")
      .start()
      .inputReader()
      .readText()
  check("Non-2xx" !in report) { report }
  val perSecond = report.substringAfter("Requests/sec:").trim().lines().first().toDouble()
  return Runtime.getRuntime().availableProcessors() * 1e6 / perSecond
}
