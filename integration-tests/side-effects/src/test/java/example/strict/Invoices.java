package example.strict;

import org.springframework.data.annotation.Id;
import org.springframework.data.repository.CrudRepository;

interface Invoices extends CrudRepository<Invoices.Invoice, Long> {
  record Invoice(@Id Long id) {}
}
