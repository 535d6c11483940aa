http:
  routers:
    application:
      rule: PathPrefix(`/`)
      middlewares: [ratelimit]
      service: application
  middlewares:
    ratelimit:
      forwardAuth:
        address: http://127.0.0.1:8080/forward-auth
        # Behind a load balancer, set this to true, and list the balancer's addresses in
        # the entry point's forwardedHeaders.trustedIPs and in ratelimit.trusted-proxies.
        trustForwardHeader: false
        maxResponseBodySize: 4096
  services:
    application:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:3000
