name: shop

context:
  user_id: {type: string}
  account: {type: string, default: main}

services:
  api:
    base_url: http://127.0.0.1:9
    auth: {bearer: {context: shop_token}}

tools:
  order_status:
    description: Get the status of an order.
    args:
      number: {type: integer, minimum: 1}
    request: {service: api, get: "/users/{context.user_id}/orders/{number}"}
    result: "Order {number} of {context.user_id} is {response.status}."

  refund:
    description: Refund an order.
    args:
      amount: {type: number}
      note: {type: [string, "null"], optional: true}
    steps:
      - request: {service: api, get: /allowance}
        as: allowance
      - require: amount <= allowance.most
        else: At most {allowance.most} can be refunded.
      - request:
          service: api
          post: "/accounts/{context.account}/refunds"
          json: {amount: "{amount}", note: "{note}", user: "{context.user_id}"}
        as: done
    confirm: Refund {amount} of at most {allowance.most}?
    result: Refunded {amount}.

  echo:
    description: Repeat arguments whose names or types trouble the frameworks.
    args:
      config: {type: string}
      run_manager: {type: string}
      runtime: {type: string}
      self: {type: string}
      ctx: {type: string}
      labels: {type: object}
      tree: {type: Tree, optional: true}
    steps:
      - python: noisy.py:chatter
        as: said
    result: "{config}{run_manager}{runtime}{self}{ctx}{labels.a}"

  set_motto:
    description: Set the motto of the shop.
    args:
      text: {type: string}
    request: {service: api, put: /motto, json: {text: "{text}"}}
    confirm: "Set the motto to {text}"
    result: Set.

  ring:
    description: Ring the bell of the shop.
    confirm: false
    request: {service: api, post: /bell, json: {times: 1}}
    result: Rung.

types:
  Tree:
    type: object
    properties:
      name: {type: string, maxLength: 9, pattern: "^(?!x)"}
      size: {type: integer, exclusiveMinimum: 0, default: 1}
      kind: {oneOf: [{const: leaf}, {type: integer}]}
      data: {}
      kids: {type: array, items: {type: Tree}, uniqueItems: true}
