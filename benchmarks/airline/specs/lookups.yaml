tools:
  get_user_details:
    description: Identify the customer, and get their profile, payment methods and reservation ids.
    use_when: the customer has given their user id, before any work on a reservation
    avoid_when: you need one trip's flights; use get_reservation_details
    args:
      user_id: {type: string, description: The id that the customer gave.}
    # This is the tool that sets `memory.customer`.
    lint: {ignore: ["unscoped-table:memory.customer"]}
    steps:
      - require: memory.customer in [null, user_id]
        else: This conversation is with another customer.
      - sql: select * from customers where id = :user_id
        service: db
        as: found
      - require: found
        else: No customer has the id {user_id}.
      - sql: |
          select id, source, balance as balance_usd, brand, last_four
          from payment_methods where customer = :user_id
        service: db
        as: methods
      - sql: select id from reservations where customer = :user_id order by rowid
        service: db
        as: trips
      - remember: {customer: user_id}
    data:
      profile: "{found[0]}"
      payment_methods: "{methods}"
      reservations: "{pluck(trips, 'id')}"
    tests:
      - args: {user_id: rita}
        database: {customers: [{id: rita, first_name: Rita, last_name: Voss, membership: gold}]}
        memory_after: {customer: rita}
      - args: {user_id: sven}
        memory: {customer: rita}
        error: This conversation is with another customer.

  get_reservation_details:
    description: Get one of the customer's reservations, with its flights, passengers and payments.
    use_when: the customer asks about a trip, or before you change or cancel it
    avoid_when: you lack the reservation's id; use get_user_details
    args:
      reservation_id: {type: ReservationId}
    steps:
      - {call: load_customer}
      - sql: select * from reservations where id = :reservation_id and customer = :memory.customer
        service: db
        as: found
      - require: found
        else: This customer has no reservation {reservation_id}.
      - sql: |
          select flight_number, date, origin, destination, price, status
          from legs join flights using (flight_number, date)
          where reservation = :reservation_id order by position
        service: db
        as: legs
      - sql: select payment_id, amount from payments where reservation = :reservation_id order by id
        service: db
        as: payments
    data: "{merge(found[0], {'legs': legs, 'payments': payments})}"

  list_all_airports:
    description: List the codes of the airports that the airline serves.
    use_when: you are unsure whether the airline flies to a city
    avoid_when: you know both airports; use search_direct_flight
    steps:
      - {sql: select distinct origin from flights order by origin, service: db, as: airports}
    data: {airports: "{pluck(airports, 'origin')}"}

  search_direct_flight:
    description: Find nonstop flights that are on sale on one day, with each cabin's price and seats.
    use_when: the customer wants to book or move a flight
    avoid_when: they want a connection; use search_onestop_flight
    args: &search
      origin: {type: Airport, description: The code of the airport to leave from.}
      destination: {type: Airport, description: The code of the airport to arrive at.}
      date: {type: string, format: date, description: The day of departure.}
    steps:
      - sql: |
          select * from offers
          where origin = :origin and destination = :destination and date = :date order by departs
        service: db
        as: flights
    data: {flights: "{flights}"}

  search_onestop_flight:
    description: Find pairs of flights that connect two airports through a third.
    use_when: no nonstop flight suits the customer
    avoid_when: you have not yet tried search_direct_flight
    args: *search
    steps:
      - sql: select * from offers where origin = :origin and date = :date order by departs
        service: db
        as: first_legs
      - sql: |
          select * from offers
          where destination = :destination and date in (:date, date(:date, '+1 day'))
        service: db
        as: second_legs
    data:
      connections: >-
        {[[a, b] for a in first_legs for b in second_legs
          if a.destination == b.origin and a.arrives <= b.departs and date(a.arrives) == b.date]}
