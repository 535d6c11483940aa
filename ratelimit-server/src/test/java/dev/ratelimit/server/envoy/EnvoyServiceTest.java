package dev.ratelimit.server.envoy;

import static dev.ratelimit.server.Descriptors.call;
import static dev.ratelimit.server.Descriptors.descriptor;
import static dev.ratelimit.server.Descriptors.hits;
import static dev.ratelimit.server.Descriptors.named;
import static dev.ratelimit.server.Descriptors.refund;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import dev.ratelimit.server.Http;
import dev.ratelimit.server.TestServer;
import dev.ratelimit.testing.RedisServer;
import io.envoyproxy.envoy.extensions.common.ratelimit.v3.RateLimitDescriptor;
import io.envoyproxy.envoy.service.ratelimit.v3.RateLimitRequest;
import io.envoyproxy.envoy.service.ratelimit.v3.RateLimitResponse;
import io.envoyproxy.envoy.service.ratelimit.v3.RateLimitResponse.Code;
import io.envoyproxy.envoy.service.ratelimit.v3.RateLimitResponse.DescriptorStatus;
import io.envoyproxy.envoy.service.ratelimit.v3.RateLimitResponse.RateLimit.Unit;
import io.envoyproxy.envoy.service.ratelimit.v3.RateLimitServiceGrpc;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Calls the service on Redis, with Envoy's published client. */
class EnvoyServiceTest {

  private static TestServer server;
  private static RateLimitServiceGrpc.RateLimitServiceBlockingStub envoy;

  @BeforeAll
  static void start() {
    server = TestServer.on(RedisServer.shared());
    envoy = server.envoy();
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @Test
  void withoutATierTheOwnerOfAnApiKeyHasThatKeysTier() {
    assertThat(
            ask(hits(0, named("plan", "globex")))
                .getStatuses(0)
                .getCurrentLimit()
                .getRequestsPerUnit())
        .isEqualTo(10);
  }

  @Test
  void anUnknownTierIsAnInvalidArgument() {
    assertThatThrownBy(() -> ask(descriptor("policy", "plan", "caller", "a", "tier", "gold")))
        .hasMessageContainingAll("INVALID_ARGUMENT", "no such tier");
  }

  @Test
  void differentValuesForAKeyAreRefusedSinceAnErrorWouldLetThemPass() {
    RateLimitResponse response = ask(descriptor("path", "/reset?email=zz&email=a"));
    assertThat(response.getOverallCode()).isEqualTo(Code.OVER_LIMIT);
    assertThat(response.getStatusesCount()).isEqualTo(1);
  }

  @Test
  void eachDescriptorGetsItsOwnStatusInOrder() {
    RateLimitResponse response =
        ask(
            named("tokens", "a"),
            descriptor("generic_key", "other"),
            named("quota", "a"),
            descriptor("policy", "plan", "caller", "a", "tier", "pro"));

    assertThat(response.getOverallCode()).isEqualTo(Code.OK);
    assertThat(response.getStatusesList())
        .extracting(DescriptorStatus::getCode)
        .containsOnly(Code.OK);
    assertThat(response.getStatusesList())
        .extracting(DescriptorStatus::getLimitRemaining)
        .containsExactly(99, 0, 99, 9);
    assertThat(response.getStatusesList())
        .extracting(status -> status.getCurrentLimit().getUnit())
        .containsExactly(Unit.DAY, Unit.UNKNOWN, Unit.MONTH, Unit.DAY);
    assertThat(response.getStatuses(0).getCurrentLimit().getName()).isEqualTo("tokens");
    assertThat(response.getStatuses(0).getCurrentLimit().getRequestsPerUnit()).isEqualTo(100);
    assertThat(response.getStatuses(0).getDurationUntilReset().getSeconds()).isPositive();
    assertThat(response.getStatuses(1).hasCurrentLimit()).isFalse();
    assertThat(headers(response)).containsEntry("X-RateLimit-Remaining", "9");
  }

  @Test
  void ifOneDescriptorIsOverItsLimitNoneIsCharged() {
    ask(hits(3, named("plan", "b")));
    RateLimitResponse response = ask(named("tokens", "b"), named("plan", "b"));

    assertThat(response.getOverallCode()).isEqualTo(Code.OVER_LIMIT);
    assertThat(response.getStatusesList())
        .extracting(DescriptorStatus::getCode)
        .containsExactly(Code.OK, Code.OVER_LIMIT);
    assertThat(headers(response))
        .containsKey("Retry-After")
        .containsEntry("Content-Type", "application/problem+json");
    assertThat(response.getRawBody().toStringUtf8()).contains("\"violated-policies\":[\"plan\"]");
    assertThat(remaining(named("tokens", "b"))).isEqualTo(100);
  }

  @Test
  void theCostIsTheDescriptorsOwnElseTheRequestsElseOne() {
    ask(named("tokens", "c"));
    envoy.shouldRateLimit(
        call(named("tokens", "c"), hits(20, named("quota", "c"))).toBuilder()
            .setHitsAddend(5)
            .build());

    assertThat(remaining(named("tokens", "c"))).isEqualTo(94);
    assertThat(remaining(named("quota", "c"))).isEqualTo(80);
  }

  @Test
  void zeroHitsSpendNothingAndRefuseTheCallOnceNothingRemains() {
    assertThat(ask(hits(0, named("plan", "d"))).getOverallCode()).isEqualTo(Code.OK);
    assertThat(ask(hits(3, named("plan", "d"))).getOverallCode()).isEqualTo(Code.OK);
    assertThat(ask(hits(0, named("plan", "d")), named("tokens", "d")).getOverallCode())
        .isEqualTo(Code.OVER_LIMIT);
    assertThat(remaining(named("tokens", "d"))).isEqualTo(100);
  }

  @Test
  void descriptorsOnTheSameCountAreAddedUp() {
    assertThat(ask(hits(2, named("plan", "e")), hits(2, named("plan", "e"))).getOverallCode())
        .isEqualTo(Code.OVER_LIMIT);
    ask(named("plan", "e"), named("plan", "e"));
    assertThat(remaining(named("plan", "e"))).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"tokens", "quota", "logged"})
  void aRefundGivesBackAtMostWhatWasUsed(String policy) {
    ask(hits(100, named(policy, "f")));
    assertThat(ask(named(policy, "f")).getOverallCode()).isEqualTo(Code.OVER_LIMIT);

    assertThat(ask(refund(30, named(policy, "f"))).getOverallCode()).isEqualTo(Code.OK);
    assertThat(remaining(named(policy, "f"))).isEqualTo(30);

    ask(refund(1_000, named(policy, "f")));
    assertThat(ask(named(policy, "f")).getStatuses(0).getLimitRemaining()).isEqualTo(99);
  }

  @Test
  void finishedWorkIsRecordedEvenPastTheLimit() {
    assertThat(
            ask(hits(130, descriptor("policy", "quota", "caller", "g", "charge", "always")))
                .getOverallCode())
        .isEqualTo(Code.OK);
    assertThat(ask(hits(0, named("quota", "g"))).getOverallCode()).isEqualTo(Code.OVER_LIMIT);
    ask(refund(40, named("quota", "g")));
    assertThat(remaining(named("quota", "g"))).isEqualTo(10);
  }

  @Test
  void aRequestsDescriptorGetsItsPathsCostForEachHitAndSharesCountsWithHttp() {
    RateLimitDescriptor search =
        descriptor(
            "path",
            "/api/search?q=1",
            "method",
            "POST",
            "remote_address",
            "192.0.2.1",
            "api_key",
            "acme-key");

    assertThat(ask(hits(2, search)).getStatuses(0).getLimitRemaining()).isEqualTo(2);
    assertThat(
            Http.header(
                server.http().get("/forward-auth/api/a", "X-API-Key", "acme-key"),
                "X-RateLimit-Remaining"))
        .isEqualTo("1");
    assertThat(ask(search).getOverallCode()).isEqualTo(Code.OVER_LIMIT);
    ask(refund(1, search));
    assertThat(ask(search).getOverallCode()).isEqualTo(Code.OK);
  }

  @Test
  void aRequestIsCountedByItsAddressOrByAHeader() {
    RateLimitDescriptor login =
        descriptor("path", "/%/../login", "method", "POST", "remote_address", "192.0.2.2");
    assertThat(ask(login, descriptor("path", "/tenant", "header:x-tenant", "one")).getOverallCode())
        .isEqualTo(Code.OK);
    assertThat(
            ask(
                    login,
                    descriptor("path", "/tenant", "header:x-tenant", "one"),
                    descriptor("path", "/tenant", "header:x-tenant", "two"))
                .getStatusesList())
        .extracting(DescriptorStatus::getCode)
        .containsExactly(Code.OVER_LIMIT, Code.OVER_LIMIT, Code.OK);
  }

  @Test
  void aHeaderThatIsNotUtf8DoesNotFailTheCall() {
    RateLimitDescriptor.Builder request =
        descriptor("path", "/api/a", "remote_address", "192.0.2.3").toBuilder();
    request
        .addEntriesBuilder()
        .setKey("api_key")
        .setUnknownFields(
            UnknownFieldSet.newBuilder()
                .addField(
                    2,
                    UnknownFieldSet.Field.newBuilder()
                        .addLengthDelimited(ByteString.fromHex("ff"))
                        .build())
                .build());
    assertThat(ask(request.build()).getStatuses(0).getLimitRemaining()).isEqualTo(1);
  }

  @Test
  void exemptAndBlockedApplyToBothKindsOfDescriptor() {
    assertThat(
            ask(
                    hits(9, named("plan", "monitor")),
                    hits(9, descriptor("path", "/api/a", "remote_address", "192.0.2.200")))
                .getOverallCode())
        .isEqualTo(Code.OK);
    assertThat(ask(named("plan", "mallory")).getOverallCode()).isEqualTo(Code.OVER_LIMIT);
    assertThat(ask(descriptor("remote_address", "192.0.2.66")).getOverallCode())
        .isEqualTo(Code.OVER_LIMIT);
  }

  @Test
  void aCallersBillingAnchorAppliesToBothKindsOfDescriptor() {
    for (RateLimitDescriptor kind :
        List.of(named("quota", "globex"), descriptor("path", "/quota", "api_key", "globex-key"))) {
      long seconds = ask(kind).getStatuses(0).getDurationUntilReset().getSeconds();
      assertThat(
              OffsetDateTime.now(ZoneOffset.UTC).plusSeconds(seconds).plusHours(1).getDayOfMonth())
          .isEqualTo(17);
    }
  }

  @Test
  void aShadowPolicyRefusesNothing() {
    assertThat(ask(hits(5, named("trial", "h"))).getOverallCode()).isEqualTo(Code.OK);
    assertThat(ask(refund(1, named("trial", "h"))).getOverallCode()).isEqualTo(Code.OK);
  }

  @Test
  void countsBeyondEnvoysRangeAreClampedAndHugeCostsNeverFit() {
    assertThat(Integer.toUnsignedLong(ask(named("bytes", "i")).getStatuses(0).getLimitRemaining()))
        .isEqualTo(4_294_967_295L);
    assertThat(
            ask(hits(-1, named("bytes", "i")), hits(Long.MAX_VALUE, named("bytes", "i")))
                .getOverallCode())
        .isEqualTo(Code.OVER_LIMIT);
  }

  @Test
  void aCallThatIsNotValidNamesTheCauseAndChargesNothing() {
    RateLimitDescriptor.Builder withLimit = named("plan", "j").toBuilder();
    withLimit.getLimitBuilder().setRequestsPerUnit(5);
    Map<String, RateLimitRequest> byCause =
        Map.of(
            "no policy 'nope'", call(named("tokens", "j"), named("nope", "j")),
            "'caller' is missing", call(descriptor("policy", "plan")),
            "its own limit", call(withLimit.build()),
            "'always'", call(descriptor("policy", "plan", "caller", "j", "charge", "never")),
            "1 to 64",
                call(
                    Collections.nCopies(65, named("tokens", "j"))
                        .toArray(RateLimitDescriptor[]::new)));

    byCause.forEach(
        (cause, call) ->
            assertThatThrownBy(() -> envoy.shouldRateLimit(call))
                .hasMessageContainingAll("INVALID_ARGUMENT", cause));
    assertThat(remaining(named("tokens", "j"))).isEqualTo(100);
  }

  private static RateLimitResponse ask(RateLimitDescriptor... descriptors) {
    return envoy.shouldRateLimit(call(descriptors));
  }

  private static int remaining(RateLimitDescriptor descriptor) {
    return ask(hits(0, descriptor)).getStatuses(0).getLimitRemaining();
  }

  private static Map<String, String> headers(RateLimitResponse response) {
    return response.getResponseHeadersToAddList().stream()
        .collect(Collectors.toMap(header -> header.getKey(), header -> header.getValue()));
  }
}
