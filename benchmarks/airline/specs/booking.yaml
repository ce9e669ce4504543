tools:
  book_reservation:
    description: Book a new trip for the customer, and charge their saved payment methods.
    use_when: the customer has chosen flights, passengers, bags, insurance and how to pay
    avoid_when: they want other flights on an existing trip; use update_reservation_flights
    args:
      origin: {type: Airport, description: The code of the airport where the trip starts.}
      destination: {type: Airport, description: The code of the airport that they travel to.}
      flight_type: {enum: [one_way, round_trip], description: Whether the trip comes back.}
      cabin: {type: Cabin}
      flights: {type: Flights}
      passengers: {type: Passengers}
      total_baggages: {type: Bags}
      nonfree_baggages: {type: PaidBags}
      insurance: {enum: ["yes", "no"], description: Whether the whole party is insured.}
      payment_methods:
        description: How the price is split, in USD. A certificate is used up, whatever it pays.
        type: array
        items:
          type: object
          properties: {payment_id: {type: string}, amount: {type: integer, minimum: 0}}
          required: [payment_id, amount]
          additionalProperties: false
    confirm: |-
      Book a {flight_type} from {origin} to {destination} in {cabin} for {price} USD
      Flights: {[f'{f.flight_number} on {f.date}' for f in flights]}
      Passengers: {[f'{p.first_name} {p.last_name} ({p.dob})' for p in passengers]}
      Bags: {total_baggages}, of which {nonfree_baggages} are charged. Insurance: {insurance}
      Payment: {[f'{p.amount} USD by {p.payment_id}' for p in payment_methods]}
    steps:
      - {call: load_customer, as: customer}
      - call: price_flights
        with: {flights: "{flights}", cabin: "{cabin}", seats: "{len(passengers)}"}
        as: quote
      - let:
          id: upper(uuid()[-6:])
          cover: tables.usd.insurance * len(passengers) if insurance == 'yes' else 0
          price: quote.total + cover + tables.usd.bag * nonfree_baggages
          free_bags: tables.free_bags[customer.membership][cabin] * len(passengers)
          methods: "[customer.methods[p.payment_id] for p in payment_methods]"
      - require: all(methods) and len(unique(methods)) == len(methods)
        else: Name only payment methods that are saved in the customer's profile, each once.
      - require: all(m.balance == null or m.balance >= p.amount for m, p in zip(methods, payment_methods))
        else: A gift card or a certificate holds less than its share.
      - require: sum(p.amount for p in payment_methods) == price
        else: The payments must total {price} USD.
      - require_all:
          - require: all(len(used) <= tables.most_payments[kind] for kind, used in entries(group_by(methods, 'source')))
            else: One booking takes up to one certificate, one credit card and three gift cards.
          - require: nonfree_baggages == max(0, total_baggages - free_bags)
            else: This party has {free_bags} free bags, and pays for exactly the rest.
          - require: >-
              quote.connected and quote.stops[0] == origin and destination in quote.stops
              and quote.stops[-1] == (origin if flight_type == 'round_trip' else destination)
            else: These flights do not make a {flight_type} from {origin} to {destination}.
      - sql:
          - |
            insert into reservations (id, customer, origin, destination, flight_type, cabin,
              passengers, total_baggages, nonfree_baggages, insurance, created_at)
            values (:id, :memory.customer, :origin, :destination, :flight_type, :cabin,
              :passengers, :total_baggages, :nonfree_baggages, :insurance, :now)
          - |
            insert into legs
            select :id, key, value ->> 'flight_number', value ->> 'date', value ->> 'price'
            from json_each(:quote.legs)
          - |
            insert into payments (reservation, payment_id, amount)
            select :id, value ->> 'payment_id', value ->> 'amount' from json_each(:payment_methods)
          - |
            update payment_methods set balance = balance - paid.amount from payments as paid
            where paid.reservation = :id and paid.payment_id = payment_methods.id
              and customer = :memory.customer
          - |
            delete from payment_methods where source = 'certificate' and customer = :memory.customer
              and id in (select payment_id from payments where reservation = :id)
        service: db
        with: {now: "{now()}"}
    result: Reservation {id} is booked for {price} USD.
    data: {reservation_id: "{id}"}
    tests:
      - name: a certificate is used up, and a gift card keeps the rest
        memory: {customer: rita}
        database:
          customers: [{id: rita, first_name: Rita, last_name: Voss, membership: regular}]
          payment_methods:
            - {id: gift, customer: rita, source: gift_card, balance: 90}
            - {id: voucher, customer: rita, source: certificate, balance: 150}
          flights:
            - {flight_number: OUT, date: 2031-06-01, origin: AAA, destination: BBB, status: available,
               departs: 2031-06-01T18:00:00, arrives: 2031-06-01T20:00:00}
          fares: [{flight_number: OUT, date: 2031-06-01, cabin: economy, price: 100, seats: 1}]
        args:
          origin: AAA
          destination: BBB
          flight_type: one_way
          cabin: economy
          flights: [{flight_number: OUT, date: 2031-06-01}]
          passengers: [{first_name: Rita, last_name: Voss, dob: 1980-02-03}]
          total_baggages: 2
          nonfree_baggages: 1
          insurance: "yes"
          payment_methods: [{payment_id: voucher, amount: 120}, {payment_id: gift, amount: 60}]
        draft: |-
          Book a one_way from AAA to BBB in economy for 180 USD
          Flights: OUT on 2031-06-01
          Passengers: Rita Voss (1980-02-03)
          Bags: 2, of which 1 are charged. Insurance: yes
          Payment: 120 USD by voucher, 60 USD by gift
        approve: true
        database_after:
          payment_methods: [{id: gift, balance: 30}]
          legs: [{flight_number: OUT, price: 100}]
