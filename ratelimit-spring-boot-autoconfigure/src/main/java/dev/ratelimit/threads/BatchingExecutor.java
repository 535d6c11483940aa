package dev.ratelimit.threads;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;

/** Runs tasks in order on another executor, with one submission for each batch of tasks. */
final class BatchingExecutor implements Executor {

  /** After this many tasks, the other executor's own tasks get a turn. */
  private static final int TASKS_PER_RUN = 256;

  private final Executor target;

  /** Bounded by whatever bounds the decisions in progress. */
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();

  private final AtomicBoolean scheduled = new AtomicBoolean();

  /** The target must not reject a task. */
  BatchingExecutor(Executor target) {
    this.target = target;
  }

  @Override
  public void execute(Runnable task) {
    tasks.add(task);
    schedule();
  }

  private void schedule() {
    if (!scheduled.get() && !tasks.isEmpty() && !scheduled.getAndSet(true)) {
      target.execute(this::runSome);
    }
  }

  private void runSome() {
    try {
      Runnable task;
      for (int i = 0; i < TASKS_PER_RUN && (task = tasks.poll()) != null; i++) {
        task.run();
      }
    } finally {
      scheduled.set(false);
      schedule();
    }
  }
}
