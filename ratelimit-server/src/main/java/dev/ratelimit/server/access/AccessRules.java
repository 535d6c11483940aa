package dev.ratelimit.server.access;

/** The rules of the two ports that decide. */
public record AccessRules(AccessRule http, AccessRule grpc) {}
