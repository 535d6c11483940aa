package dev.ratelimit.callers

import dev.ratelimit.RateLimitExceededException
import dev.ratelimit.RateLimited
import java.util.concurrent.atomic.AtomicInteger
import kotlinx.coroutines.CoroutineName
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.flowOn
import kotlinx.coroutines.flow.take
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withContext
import kotlinx.coroutines.withTimeout
import org.assertj.core.api.Assertions.assertThat
import org.assertj.core.api.Assertions.assertThatThrownBy
import org.awaitility.Awaitility.await
import org.junit.jupiter.api.Tag
import org.junit.jupiter.api.Test
import org.springframework.beans.factory.annotation.Autowired
import org.springframework.boot.test.context.SpringBootTest
import org.springframework.stereotype.Service

@Service
@RateLimited("1 concurrent")
class CoroutineService(private val work: Work) {
  suspend fun blocking(): String = withContext(Dispatchers.IO) { work.start().join() }

  fun names(produced: AtomicInteger): Flow<String?> = flow {
    repeat(5) {
      produced.incrementAndGet()
      emit(if (it == 0) null else currentCoroutineContext()[CoroutineName]?.name)
    }
  }
}

@Tag("tomcat")
@SpringBootTest(
  properties = ["ratelimit.store=memory"],
  webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
)
class CoroutinesTest(
  @Autowired private val service: CoroutineService,
  @Autowired private val work: Work,
) {

  @Test
  fun `a cancelled function keeps its permit until it has stopped`() {
    work.hold()
    runBlocking {
      val call = launch(Dispatchers.Default) { service.blocking() }
      work.started.acquire()
      call.cancelAndJoin()
    }

    assertThatThrownBy { runBlocking { withTimeout(20_000) { service.blocking() } } }
      .isInstanceOf(RateLimitExceededException::class.java)
    work.finish()
    await().ignoreExceptions().until { runBlocking { service.blocking() } == "done" }
  }

  @Test
  fun `a flow keeps its nulls, its context and its pace`() {
    val produced = AtomicInteger()

    val names = runBlocking {
      service.names(produced).take(2).flowOn(CoroutineName("mine")).toList()
    }

    assertThat(names).containsExactly(null, "mine")
    assertThat(produced).hasValue(2)
    assertThat(runBlocking { service.names(produced).toList() }).hasSize(5)
  }
}
