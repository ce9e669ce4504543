name: conversations

context:
  user_id: {type: string}

memory:
  customer: {type: string}

services:
  api: {base_url: "http://127.0.0.1:9"}

tools:
  identify:
    description: Identify the customer.
    args: {name: {type: string}}
    steps:
      - remember: {customer: name}
    result: Identified.

  whom:
    description: Get the customer.
    result: "{memory.customer or 'nobody'}"

  credit:
    description: Credit the customer.
    steps:
      - {require: memory.customer, else: Identify the customer first.}
      - request: {service: api, post: /credits, json: {to: "{memory.customer}"}}
    confirm: Credit {memory.customer}?
    result: Credited.

  refund:
    description: Refund an order.
    args: {amount: {type: number}}
    request: {service: api, post: /refunds, json: {amount: "{amount}"}}
    confirm: {preview: "Refund {amount}?", when: amount < 100}
    review: {by: finance}
    result: Refunded.

  payslip:
    description: Get the payslip.
    scopes: [payroll]
    result: Paid.
