package dev.ratelimit.gateway.plain;

import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Configuration;

/** A gateway that is alone in its package, so that no other code counts as its own. */
@Configuration(proxyBeanMethods = false)
@EnableAutoConfiguration
public class PlainGateway {}
