package dev.ratelimit.outbound;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.engine.outbound.OutboundClient;
import dev.ratelimit.testing.Contexts;
import java.net.URI;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.http.HttpMethod;

/** Only matches URLs; it calls none. */
class ClientRoutesTest {

  private static OutboundClients clients;

  @BeforeAll
  static void read() {
    Contexts.with(
            """
            any.urls=https://*.example.com/**
            any.limits=1/s
            api.urls=https://api.example.com, http://my_host:*/, http://[::1]/**
            api.limits=1/s
            search.urls=https://API.example.com:443/search/**
            search.limits=1/s
            write.urls=post https://api.example.com/search/**
            write.limits=1/s
            prefix.urls=https://a.test/v1, https://a.test/v2/
            prefix.limits=1/s
            nested.urls=https://a.test/v1/search/**, https://a.test/*
            nested.limits=1/s
            """
                .lines()
                .map("ratelimit.clients."::concat)
                .toArray(String[]::new))
        .run(context -> clients = context.getBean(OutboundClients.class));
  }

  @ParameterizedTest
  @CsvSource({
    "GET, https://api.example.com, api",
    "GET, HTTPS://user@Api.Example.com:443/a/b?c=d, api",
    "GET, https://api.example.com/search/code, search",
    "POST, https://api.example.com/search/code, write",
    "GET, https://eu.example.com/search, any",
    "GET, http://my_host:8080/a, api",
    "GET, http://[::1]:80/a, api",
    "GET, http://api.example.com/a,",
    "GET, https://api.example.com:8443/a,",
    "GET, https://api.example.com.test/a,",
    "GET, https://other.test/a.example.com:443,",
    "GET, https://a.test/v1, prefix",
    "GET, https://a.test/v1/a/b, prefix",
    "GET, https://a.test/v2, prefix",
    "GET, https://a.test/v2/a, prefix",
    "GET, https://a.test/v1/search/a, nested",
    "GET, https://a.test/v10/a,",
    "GET, /relative,"
  })
  void theMostSpecificPatternWins(String method, URI url, String expected) {
    OutboundClient client = clients.find(HttpMethod.valueOf(method), url);
    assertThat(client == null ? null : client.name()).isEqualTo(expected);
  }
}
