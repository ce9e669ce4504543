name: users

context:
  user_id: {type: string, claim: sub}
  team: {type: string, claim: "https://example.com/team"}

services:
  api: {base_url: "http://127.0.0.1:9"}
  mail:
    base_url: "http://127.0.0.1:9"
    auth:
      token_exchange:
        token_url: /exchange
        client_id: {env: MAIL_ID}
        client_secret: {env: MAIL_SECRET}
        audience: mail

tools:
  whoami:
    description: Get the user's name and team.
    result: "{context.user_id} of {context.team}"

  my_orders:
    description: List the user's orders.
    cache: 600
    request: {service: api, get: "/users/{context.user_id}/orders"}
    result: "Orders of {context.user_id}."

  news:
    description: Get the news.
    cache: 600
    request: {service: api, get: /news}
    result: News.

  inbox:
    description: Get the user's mail.
    cache: 600
    request: {service: mail, get: /inbox}
    result: "Mail of {response.owner}."

  draw:
    description: Draw the day's lot.
    limits: {per_day: 1, per: context.user_id}
    result: Drawn.

  pay:
    hidden: true
    scopes: [shop:pay]
    args: {amount: {type: number}}
    request: {service: api, post: /refunds, json: {amount: "{amount}", user: "{context.user_id}"}}
    result: Paid.

  refund:
    description: Refund an order.
    scopes: [shop:write]
    args: {amount: {type: number}}
    steps:
      - {call: pay, with: {amount: "{amount}"}}
    confirm: Refund {amount}?
    result: Refunded {amount}.
