package example.jdbc;

import org.springframework.data.annotation.Id;
import org.springframework.data.repository.CrudRepository;

/** Neither it nor its entity names a store, so Spring Data's strict mode would skip it. */
interface Invoices extends CrudRepository<Invoices.Invoice, Long> {
  record Invoice(@Id Long id, String customer) {}
}
