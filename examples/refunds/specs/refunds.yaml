name: refunds

services:
  billing:
    base_url: https://billing.example.com
    auth: {bearer: {env: BILLING_TOKEN}}
  chat:
    base_url: https://chat.example.com

context:
  user_id: {type: string}

settings:
  review_above: {env: REVIEW_ABOVE, type: number, default: 50}

tools:
  refund_order:
    description: Refund an order, in whole or in part, and send its buyer a receipt.
    use_when: the user wants their money back
    avoid_when: the user only asks whether a refund is possible
    args:
      number: {type: integer, description: The number that is printed on the receipt.}
      amount: {type: number, exclusiveMinimum: 0, multipleOf: 0.01, description: The sum in EUR.}
      reason: {type: string, maxLength: 500, description: "Why, in the user's own words."}
    steps:
      - request: {service: billing, get: "/customers/{context.user_id}/orders/{number}"}
        as: order
      - require: amount <= order.refundable
        else: At most {order.refundable:.2f} EUR can be refunded.
      - request:
          service: billing
          post: /refunds
          json: {order: "{number}", amount: "{amount}", reason: "{reason}"}
        as: refund
      - request: {service: billing, post: "/refunds/{refund.id}/receipt"}
        as: receipt
    confirm: |
      Refund {amount:.2f} EUR on order {number} ({order.item}).
      Reason: {reason}
    review:
      by: finance
      when: amount > settings.review_above
      notify: {call: tell_finance, with: {text: "{draft.preview} {draft.url}"}}
    limits: {per_day: 10, per: context.user_id}
    result: Refunded {amount:.2f} EUR. The reference is {refund.id}.
    tests:
      - name: a large refund is reviewed
        args: {number: 7, amount: 80, reason: It arrived broken.}
        context: {user_id: ana}
        replies:
          - &order {json: {item: Arc lamp, refundable: 120}}
          - *order
          - status: 204
          - *order
          - json: {id: R-1}
          - status: 204
        approve: true
        review: true
        result: Refunded 80.00 EUR. The reference is R-1.
      - name: no more than was paid
        args: {number: 7, amount: 200, reason: It arrived broken.}
        context: {user_id: ana}
        replies: [{json: {item: Arc lamp, refundable: 120}}]
        error: At most 120.00 EUR can be refunded.

  tell_finance:
    hidden: true
    args:
      text: {type: string}
    request: {service: chat, post: /channels/finance, json: {text: "{text}"}}
