package dev.ratelimit.callers

import dev.ratelimit.ApiKeyResolver
import dev.ratelimit.Caller
import java.util.Optional
import java.util.concurrent.CompletableFuture
import java.util.concurrent.Semaphore
import org.springframework.boot.autoconfigure.SpringBootApplication
import org.springframework.context.annotation.Bean
import org.springframework.stereotype.Component

/** Each API key is a caller of that name. */
@SpringBootApplication
class Application {
  @Bean fun apiKeys() = ApiKeyResolver { Optional.of(Caller(it, null)) }
}

/** The work of every annotated method. A test can keep it from ending. */
@Component
class Work {
  @Volatile private var end = CompletableFuture.completedFuture("done")
  val started = Semaphore(0)

  fun start(): CompletableFuture<String> = end.copy().also { started.release() }

  fun hold() {
    started.drainPermits()
    end = CompletableFuture()
  }

  fun finish() = end.complete("done")
}
