package dev.ratelimit.test;

import org.springframework.boot.autoconfigure.SpringBootApplication;

@SpringBootApplication
class InvoiceApplication {}
