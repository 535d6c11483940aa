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
        trustForwardHeader: false
        maxResponseBodySize: 4096
  services:
    application:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:3000
