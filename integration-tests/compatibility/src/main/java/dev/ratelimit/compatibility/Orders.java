package dev.ratelimit.compatibility;

import org.springframework.data.annotation.Id;
import org.springframework.data.repository.CrudRepository;

/** Its entity names no store, so Spring Data's strict mode would skip it. */
public interface Orders extends CrudRepository<Orders.Order, Long> {
  record Order(@Id Long id) {}
}
