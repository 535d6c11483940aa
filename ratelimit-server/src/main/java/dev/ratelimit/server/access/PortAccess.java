package dev.ratelimit.server.access;

/** Who may use the HTTP port and the gRPC port. */
public record PortAccess(AccessRule http, AccessRule grpc) {}
