flavour: webflux
spring.cloud.gateway.server.webflux.routes:
  - id: orders
    uri: ${orders.url}
    predicates: [ Path=/orders/** ]
  - id: invoices
    uri: ${invoices.url}
    predicates: [ Path=/invoices/** ]
    filters: [ StripPrefix=1 ]
spring.cloud.gateway.server.webflux.globalcors.cors-configurations:
  "[/**]": { allowed-origins: "https://app.example" }
