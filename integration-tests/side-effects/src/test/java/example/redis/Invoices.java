package example.redis;

import org.springframework.data.annotation.Id;
import org.springframework.data.relational.core.mapping.Table;
import org.springframework.data.repository.CrudRepository;

interface Invoices extends CrudRepository<Invoices.Invoice, Long> {
  @Table
  record Invoice(@Id Long id, String customer) {}
}
