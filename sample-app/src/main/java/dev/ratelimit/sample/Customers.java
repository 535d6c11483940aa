package dev.ratelimit.sample;

import java.time.LocalDate;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;

/** The customers in the embedded database. */
@Repository
class Customers {

  record Customer(String id, String plan, @Nullable String limits, LocalDate subscribedAt) {}

  private final JdbcClient database;

  Customers(JdbcClient database) {
    this.database = database;
  }

  Optional<Customer> find(String id) {
    return database
        .sql("select * from customer where id = ?")
        .param(id)
        .query(Customer.class)
        .optional();
  }

  Optional<Customer> findByApiKey(String key) {
    return database
        .sql("select * from customer where api_key = ?")
        .param(key)
        .query(Customer.class)
        .optional();
  }

  void setPlan(String id, String plan) {
    database.sql("update customer set plan = ? where id = ?").params(plan, id).update();
  }
}
