openapi: 3.1.0
info:
  title: ratelimit-server
  version: "1"
  description: Charges a rate limit from a service in any language.
servers:
  - url: http://127.0.0.1:8080
security:
  - token: []
  - {}
paths:
  /v1/acquire:
    post:
      operationId: acquire
      summary: Charge a cost to every limit that a policy has for a caller, or to none
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/AcquireRequest" }
            example: { policy: plan, caller: acme, tier: pro, cost: 5 }
      responses:
        "200":
          description: The cost was charged, and the work may go ahead.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Decision" }
        "429":
          description: The work is refused, and nothing was charged. The outcome says why.
          headers:
            Retry-After:
              description: Whole seconds until the same request passes. Absent if it never will.
              schema: { type: integer }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Decision" }
        "400": { $ref: "#/components/responses/Problem", description: The body is not valid or names an unknown policy or tier. }
        "401": { $ref: "#/components/responses/Problem", description: The token is missing or wrong. }
        "403": { $ref: "#/components/responses/Problem", description: The sender's address is not listed. }
        "408": { $ref: "#/components/responses/Problem", description: The body did not arrive within 5 seconds. }
        "413": { $ref: "#/components/responses/Problem", description: The body has more than 4096 bytes. }
        "415": { $ref: "#/components/responses/Problem", description: The content type is not application/json. }
components:
  securitySchemes:
    token:
      type: apiKey
      in: header
      name: X-RateLimit-Token
      description: The value of ratelimit.server.token, if that is set.
  responses:
    Problem:
      description: No decision was made.
      content:
        application/problem+json:
          schema:
            type: object
            required: [title, status, detail]
            properties:
              title: { type: string }
              status: { type: integer }
              detail: { type: string, description: What to change. }
  schemas:
    AcquireRequest:
      type: object
      additionalProperties: false
      required: [policy, caller]
      properties:
        policy:
          type: string
          minLength: 1
          description: A name under ratelimit.policies, or plan.
        caller:
          type: string
          minLength: 1
          description: Who is counted. It shares its count with the API key of the same id.
        tier:
          type: [string, "null"]
          minLength: 1
          description: A configured tier. Without one, the tier of the API key with the caller's id applies, or else the default tier.
        cost:
          type: [integer, "null"]
          format: int64
          minimum: 0
          default: 1
          description: A cost of 0 is free.
    Decision:
      type: object
      description: The answer, in terms of the limit that is nearest to refusing.
      required: [allowed, outcome, policy, limit, remaining, retryAfter, resetAfter]
      properties:
        allowed: { type: boolean }
        outcome:
          type: string
          enum: [allowed, limited, never-fits, banned, blocked, store-unavailable]
        policy: { type: string }
        limit:
          type: [integer, "null"]
          format: int64
          description: The whole allowance. Null if no count is behind the decision.
        remaining:
          type: [integer, "null"]
          format: int64
          description: What is left of the allowance. Null if no count is behind the decision.
        retryAfter:
          type: [number, "null"]
          description: Seconds until the same request passes. 0 if it was allowed, and null if it never will be.
        resetAfter:
          type: number
          description: Seconds until the full allowance is available again.
