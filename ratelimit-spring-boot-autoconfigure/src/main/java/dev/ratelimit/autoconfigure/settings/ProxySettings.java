package dev.ratelimit.autoconfigure.settings;

import dev.ratelimit.support.InvalidSettingException;
import dev.ratelimit.support.Names;
import dev.ratelimit.web.address.AddressHeader;
import dev.ratelimit.web.address.AddressRanges;
import dev.ratelimit.web.address.TrustedProxies;
import java.util.List;
import java.util.Optional;
import org.springframework.boot.cloud.CloudPlatform;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/**
 * Chooses the trusted proxies and their header. The limiter's settings come first, then the
 * server's forwarding settings.
 */
final class ProxySettings {

  private static final String FORWARDED = "server.request.header.forwarded.";
  private static final String TOMCAT = "server.tomcat.remoteip.";
  private static final String TRUSTED_PROXIES = "ratelimit.trusted-proxies";

  private final RateLimitProperties properties;
  private final Environment environment;

  ProxySettings(RateLimitProperties properties, Environment environment) {
    this.properties = properties;
    this.environment = environment;
  }

  TrustedProxies trustedProxies() {
    List<String> listed =
        properties.trustedProxies().stream()
            .map(String::strip)
            .filter(StringUtils::hasText)
            .toList();
    if (listed.size() == 1 && listed.get(0).equalsIgnoreCase("none")) {
      return TrustedProxies.ofRanges(TrustedProxies.Source.LISTED, List.of());
    } else if (!listed.isEmpty()) {
      listed.forEach(
          range ->
              InvalidSettingException.parsing(TRUSTED_PROXIES, range, AddressRanges::parseRange));
      return TrustedProxies.ofRanges(TrustedProxies.Source.LISTED, listed).guardedAgainstCatchAll();
    } else if (!forwardingIsOn()) {
      return TrustedProxies.ofRanges(TrustedProxies.Source.UNSET, List.of());
    }
    TrustedProxies internal = tomcatList("internal-proxies").orElse(TrustedProxies.PRIVATE);
    return tomcatList("trusted-proxies").map(internal::or).orElse(internal);
  }

  AddressHeader header() {
    String name =
        Optional.ofNullable(properties.clientAddressHeader())
            .filter(StringUtils::hasText)
            .or(
                () ->
                    text(FORWARDED + "naming")
                        .filter(naming -> Names.canonical(naming).equals("rfc7239"))
                        .map(naming -> AddressHeader.FORWARDED))
            .or(() -> text(TOMCAT + "remote-ip-header"))
            .orElse(AddressHeader.X_FORWARDED_FOR)
            .strip();
    if (!name.matches("[\\w-]+")) {
      throw new InvalidSettingException(
          "ratelimit.client-address-header",
          name,
          "Give one header's name, such as X-Forwarded-For, Forwarded or CF-Connecting-IP.");
    }
    return new AddressHeader(name);
  }

  private boolean forwardingIsOn() {
    CloudPlatform cloud = CloudPlatform.getActive(environment);
    boolean byStrategy =
        text(FORWARDED + "strategy")
            .or(() -> text("server.forward-headers-strategy"))
            .map(strategy -> !strategy.equalsIgnoreCase("none"))
            .orElse(cloud != null && cloud.isUsingForwardHeaders());
    // Either of these makes Boot turn Tomcat's forwarding on, whatever the strategy.
    return byStrategy
        || text(TOMCAT + "remote-ip-header").isPresent()
        || text(TOMCAT + "protocol-header").isPresent();
  }

  private Optional<TrustedProxies> tomcatList(String name) {
    return value(TOMCAT + name)
        .map(
            list -> InvalidSettingException.parsing(TOMCAT + name, list, TrustedProxies::ofTomcat));
  }

  private Optional<String> text(String name) {
    return value(name).filter(StringUtils::hasText);
  }

  private Optional<String> value(String name) {
    return Optional.ofNullable(Binder.get(environment).bind(name, String.class).orElse(null))
        .map(String::strip);
  }
}
