flavour: webmvc
spring.cloud.gateway.server.webmvc.routes:
  - id: orders
    uri: ${orders.url}
    predicates: [ Path=/orders/** ]
  - id: invoices
    uri: ${invoices.url}
    predicates: [ Path=/invoices/** ]
    filters: [ StripPrefix=1 ]
