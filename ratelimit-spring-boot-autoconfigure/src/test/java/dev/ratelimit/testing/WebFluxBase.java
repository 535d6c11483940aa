package dev.ratelimit.testing;

import java.time.Duration;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.http.client.ReactorResourceFactory;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.userdetails.ReactiveUserDetailsService;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.oauth2.jwt.JwtDecoder;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.security.web.server.firewall.ServerWebExchangeFirewall;
import reactor.core.publisher.Mono;

/** The users and tokens of {@link App}, on WebFlux. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
class WebFluxBase {

  /** Otherwise closing one application stops the event loops of all. */
  @Bean
  ReactorResourceFactory ownEventLoops() {
    ReactorResourceFactory resources = new ReactorResourceFactory();
    resources.setUseGlobalResources(false);
    resources.setShutdownQuietPeriod(Duration.ZERO);
    return resources;
  }

  @Bean
  ReactiveUserDetailsService reactiveUsers(UserDetailsService users) {
    return name -> Mono.just(users.loadUserByUsername(name));
  }

  @Bean
  SecurityWebFilterChain reactiveChain(ServerHttpSecurity http, ObjectProvider<JwtDecoder> tokens) {
    tokens.ifAvailable(
        decoder ->
            http.oauth2ResourceServer(
                server ->
                    server.jwt(
                        jwt ->
                            jwt.jwtDecoder(
                                token -> Mono.fromSupplier(() -> decoder.decode(token))))));
    return http.csrf(csrf -> csrf.disable())
        .cors(cors -> cors.disable())
        .headers(headers -> headers.disable())
        .anonymous(Customizer.withDefaults())
        .httpBasic(Customizer.withDefaults())
        .formLogin(Customizer.withDefaults())
        .authorizeExchange(requests -> requests.anyExchange().permitAll())
        .build();
  }

  @Bean
  ServerWebExchangeFirewall reactiveFirewall() {
    return ServerWebExchangeFirewall.INSECURE_NOOP;
  }
}
