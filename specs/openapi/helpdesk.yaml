openapi: 3.1.0
info: {title: Help desk, version: "1"}
servers:
  - url: https://desk.example.com/v1
security:
  - token: []
paths:
  /articles:
    get:
      operationId: searchArticles
      summary: Search help articles
      tags: [articles]
      parameters:
        - {name: q, in: query, required: true, description: Words to look for., schema: {type: string}}
        - {name: locale, in: query, schema: {type: string, enum: [en, de], default: en}}
        - {name: after, in: query, description: A cursor from an earlier page., schema: {type: string}}
      responses:
        "200":
          description: One page of articles.
          content:
            application/json:
              schema:
                type: object
                properties:
                  results: {type: array, items: {$ref: "#/components/schemas/Article"}}
                  next: {type: [string, "null"]}
  /tickets:
    get:
      operationId: listTickets
      summary: List tickets
      tags: [tickets]
      parameters:
        - {name: requester, in: query, description: Whose tickets., schema: {type: string}}
        - {name: status, in: query, description: Only tickets with this status., schema: {$ref: "#/components/schemas/Status"}}
      responses:
        "200":
          description: The tickets, newest first.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Ticket"}}
    post:
      operationId: createTicket
      summary: Create a ticket
      tags: [tickets]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Ticket"}
      responses:
        "201":
          description: The new ticket.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Ticket"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  schemas:
    Status: {type: string, enum: [open, solved]}
    Article:
      type: object
      properties:
        title: {type: string}
        url: {type: string, format: uri}
        excerpt: {type: string}
    Ticket:
      type: object
      required: [id, requester, subject]
      properties:
        id: {type: integer, readOnly: true}
        status: {$ref: "#/components/schemas/Status", readOnly: true}
        requester: {type: string, description: The customer's id.}
        subject: {type: string, maxLength: 120, description: A one-line summary of the problem.}
        details: {type: string, description: What the customer has seen and tried.}
        priority: {type: string, enum: [low, normal, urgent], default: normal, description: How soon it needs an answer.}
