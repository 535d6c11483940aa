package dev.ratelimit.sample;

import dev.ratelimit.RateLimited;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api")
class InvoiceController {

  record Invoice(int number, String customer, long cents, boolean paid) {}

  private final List<Invoice> invoices =
      List.of(
          new Invoice(1001, "Harbour Bakery", 48_000, true),
          new Invoice(1002, "Hillside Cycles", 129_900, true),
          new Invoice(1003, "Harbour Bakery", 52_500, true),
          new Invoice(1004, "Lakeside Dental", 310_000, false));

  /** Needs no annotation: the plan covers {@code /api/**}. */
  @GetMapping("/invoices")
  List<Invoice> list() {
    return invoices;
  }

  @GetMapping("/invoices/{number}")
  ResponseEntity<Invoice> one(@PathVariable int number) {
    return ResponseEntity.of(
        invoices.stream().filter(invoice -> invoice.number() == number).findFirst());
  }

  /**
   * Costs the plan ten requests, and has a limit of its own besides: both are charged, or neither.
   */
  @GetMapping("/reports/revenue")
  @RateLimited(cost = 10)
  @RateLimited(policy = "reports")
  Map<String, Long> revenueByCustomer() {
    return invoices.stream()
        .filter(Invoice::paid)
        .collect(Collectors.groupingBy(Invoice::customer, Collectors.summingLong(Invoice::cents)));
  }
}
