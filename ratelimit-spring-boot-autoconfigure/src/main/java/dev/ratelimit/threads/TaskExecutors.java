package dev.ratelimit.threads;

import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

/**
 * Makes the application's task executors run each task on behalf of the request that submitted it.
 */
public final class TaskExecutors implements BeanPostProcessor {

  /**
   * The field that holds an executor's decorator, which has no getter. A decorator bean is no
   * option, because Boot 3 would then ignore the application's own.
   */
  public static final String DECORATOR_FIELD = "taskDecorator";

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    // A scheduler's task may repeat for ever, and so belongs to no request.
    if ((bean instanceof ThreadPoolTaskExecutor || bean instanceof SimpleAsyncTaskExecutor)
        && !(bean instanceof TaskScheduler)) {
      DirectFieldAccessor executor = new DirectFieldAccessor(bean);
      TaskDecorator own = (TaskDecorator) executor.getPropertyValue(DECORATOR_FIELD);
      TaskDecorator both = task -> inCurrentRequest(own == null ? task : own.decorate(task));
      executor.setPropertyValue(DECORATOR_FIELD, both);
    }
    return bean;
  }

  private static Runnable inCurrentRequest(Runnable task) {
    RequestScope scope = RequestScope.capture();
    // A caller resolver's task would invoke that resolver again, and a priority queue needs its
    // task as it is.
    return scope == null || task instanceof Comparable || scope.requestContext().isIdentifying()
        ? task
        : () -> RequestScope.run(scope, task);
  }
}
