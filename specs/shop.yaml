services:
  shop:
    base_url: https://shop.example.com/api
    auth: {bearer: {env: SHOP_TOKEN}}

tables:
  lamps:
    arc: {socket: E27, max_watts: 12, dimmer: true}
    nook: {socket: E14, max_watts: 5, dimmer: false}
  bulbs:
    globe: {socket: E27, watts: 9, dimmable: true}
    candle: {socket: E14, watts: 4, dimmable: false}
    flood: {socket: E27, watts: 15, dimmable: false}

tools:
  order_status:
    description: Get the status and contents of one of the customer's orders.
    use_when: the user asks where their order is or what is in it
    avoid_when: they have not ordered yet; use shipping_price
    questions:
      - Where is my order 1042?
    args:
      number: {type: integer, minimum: 1, description: The number on the order confirmation.}
    steps:
      - require: context.user_id
        else: The user must sign in first.
      - request:
          service: shop
          get: /customers/{context.user_id}/orders/{number}
          errors: {404: "This customer has no order {number}."}
        as: response
    result:
      - "Order {number} is {response.status}."
      - if: response.tracking
        line: "Tracking number: {response.tracking}"
      - {each: response.lines, line: "- {item.quantity} x {item.name}"}
    tests:
      - name: lists what was ordered
        args: {number: 1042}
        context: {user_id: u-7}
        replies: [{json: {status: packed, lines: [{quantity: 2, name: Globe bulb}]}}]
        requests: [{method: GET, path: /customers/u-7/orders/1042}]
        result: |
          Order 1042 is packed.
          - 2 x Globe bulb
      - {name: a visitor has no orders, args: {number: 1042}, error: must sign in}

  check_bulb_fits:
    description: Check whether a bulb is compatible with a lamp.
    use_when: the user asks if a bulb fits or works with a lamp
    avoid_when: either product is from another shop
    questions:
      - Does the flood bulb work in the arc lamp?
    args:
      lamp_model: {enum: [arc, nook], description: The lamp.}
      bulb_model: {enum: [globe, candle, flood], description: The bulb.}
    steps:
      - let:
          lamp: tables.lamps[lamp_model]
          bulb: tables.bulbs[bulb_model]
      - header: "The {bulb_model} bulb does not suit the {lamp_model} lamp:"
        require_all:
          - require: bulb.socket == lamp.socket
            else: It has an {bulb.socket} base, and the lamp takes {lamp.socket}.
          - require: bulb.watts <= lamp.max_watts
            else: It draws {bulb.watts} W, and the lamp allows {lamp.max_watts} W.
          - require: bulb.dimmable or not lamp.dimmer
            else: It cannot be dimmed, and the lamp has a dimmer.
    result: The {bulb_model} bulb suits the {lamp_model} lamp.
    tests:
      - name: says yes
        args: {lamp_model: arc, bulb_model: globe}
        result: The globe bulb suits the arc lamp.
      - name: gives every reason at once
        args: {lamp_model: arc, bulb_model: flood}
        result: |
          The flood bulb does not suit the arc lamp:
          - It draws 15 W, and the lamp allows 12 W.
          - It cannot be dimmed, and the lamp has a dimmer.
