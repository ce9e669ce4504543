# What the tools share. In every file, the airline's policy is under `require_all`.
# A plain `require` checks who is asking, and that the request can be carried out at all.
name: airline

services:
  db: {database: {env: AIRLINE_DB}, dialect: sqlite, schema: schema.sql}

memory:
  customer: {type: string}

tables:
  usd: {bag: 50, insurance: 30, cancelled_flight: 100, delayed_flight: 50}
  free_bags:
    regular: {basic_economy: 0, economy: 1, business: 2}
    silver: {basic_economy: 1, economy: 2, business: 3}
    gold: {basic_economy: 2, economy: 3, business: 4}
  most_payments: {certificate: 1, credit_card: 1, gift_card: 3}

types:
  Airport: {type: string, pattern: "^[A-Z]{3}$"}
  Cabin: {enum: [basic_economy, economy, business], description: The cabin for the whole trip.}
  ReservationId: {type: string, description: The reservation's six-character code.}
  CardId: {type: string, description: The id of a saved credit card or gift card.}
  Bags: {type: integer, minimum: 0, description: The number of checked bags of the whole party.}
  PaidBags: {type: integer, minimum: 0, description: How many of those bags are not free.}
  Flights:
    description: Every flight of the trip, in the order of travel.
    type: array
    minItems: 1
    maxItems: 10
    items:
      type: object
      properties: {flight_number: {type: string}, date: {type: string, format: date}}
      required: [flight_number, date]
      additionalProperties: false
  Passengers:
    description: Everyone who travels.
    type: array
    minItems: 1
    maxItems: 5
    items:
      type: object
      properties:
        first_name: {type: string}
        last_name: {type: string}
        dob: {type: string, format: date}
      required: [first_name, last_name, dob]
      additionalProperties: false

tools:
  load_customer:
    hidden: true
    steps:
      - sql: select membership from customers where id = :memory.customer
        service: db
        as: found
      - require: found
        else: Ask for the customer's user id, and call get_user_details with it first.
      - sql: select id, source, balance from payment_methods where customer = :memory.customer
        service: db
        as: methods
    data:
      membership: "{found[0].membership}"
      methods: "{ {m.id: m for m in methods} }"

  check_card:
    hidden: true
    args:
      payment_id: {type: CardId}
      due: {type: integer}
    steps:
      - {call: load_customer, as: customer}
      - let: {card: "customer.methods[payment_id]"}
      - require: card and card.source != 'certificate'
        else: "{payment_id} is not one of this customer's credit cards or gift cards."
      - require: card.balance == null or card.balance >= due
        else: "{due} USD is due, and {payment_id} holds only {card.balance} USD."
    result: The card can pay.

  price_flights:
    hidden: true
    args:
      flights: {type: Flights}
      cabin: {type: Cabin}
      seats: {type: integer}
      kept: {type: array, default: []}
    steps:
      - each: flights
        sql: |
          select flight_number, date, origin, destination, price
          from flights join fares using (flight_number, date)
          where flight_number = :item.flight_number and date = :item.date
            and cabin = :cabin and seats >= :seats
        service: db
        as: on_sale
      - let:
          offers: "{ l.flight_number + l.date: l for l in flatten(on_sale) + kept }"
          lacking: "[f'{f.flight_number} on {f.date}' for f in flights if f.flight_number + f.date not in offers]"
      - require: not lacking
        else: "{seats} seats in {cabin} are not on sale for {lacking}."
      - let: {legs: "[offers[f.flight_number + f.date] for f in flights]"}
    data:
      legs: "{legs}"
      total: "{seats * sum(l.price for l in legs)}"
      stops: "{[legs[0].origin] + pluck(legs, 'destination')}"
      connected: "{all(a.destination == b.origin for a, b in zip(legs, legs[1:]))}"
