tools:
  update_reservation_flights:
    description: Change a reservation's flights or cabin, and charge or refund the difference.
    use_when: the customer wants to fly at another time, or in another cabin
    avoid_when: they want other airports; that takes cancel_reservation and a new booking
    args:
      reservation_id: {type: ReservationId}
      cabin: {type: Cabin}
      flights: {type: Flights}
      payment_id: {type: CardId}
    confirm: >-
      Change reservation {reservation_id} to {[f'{f.flight_number} on {f.date}' for f in flights]}
      in {cabin}, and {'charge' if due > 0 else 'refund'} {abs(due)} USD on {payment_id}
    steps:
      - &load {call: get_reservation_details, with: {reservation_id: "{reservation_id}"}, as: trip}
      - let:
          same: "[l for l in trip.legs if {'flight_number': l.flight_number, 'date': l.date} in flights]"
          kept: same if cabin == trip.cabin else []
      - require_all:
          - &not_cancelled
            require: trip.status != 'cancelled'
            else: Reservation {reservation_id} has been cancelled.
          - require: trip.cabin != 'basic_economy' or len(same) == len(flights) == len(trip.legs)
            else: A basic economy trip keeps its flights. Only its cabin can change.
          - require: all(l in kept for l in trip.legs if l.status in ['flying', 'landed'])
            else: A flight that has taken off keeps its place in the trip, and its cabin.
      - call: price_flights
        with: {flights: "{flights}", cabin: "{cabin}", seats: "{len(trip.passengers)}", kept: "{kept}"}
        as: quote
      - require_all:
          - require: >-
              quote.connected and quote.stops[0] == trip.origin and trip.destination in quote.stops
              and quote.stops[-1] == trip.legs[-1].destination
            else: The trip must remain a {trip.flight_type} from {trip.origin} to {trip.destination}.
      - let: {due: quote.total - len(trip.passengers) * sum(l.price for l in trip.legs)}
      - &check_card {call: check_card, with: {payment_id: "{payment_id}", due: "{due}"}}
      - sql:
          - update reservations set cabin = :cabin, status = 'changed' where id = :trip.id
          - delete from legs where reservation = :trip.id
          - |
            insert into legs
            select :trip.id, key, value ->> 'flight_number', value ->> 'date', value ->> 'price'
            from json_each(:quote.legs)
          - &record_payment |
            insert into payments (reservation, payment_id, amount)
            select :trip.id, :payment_id, :due where :due <> 0
          - &charge_card |
            update payment_methods set balance = balance - :due
            where id = :payment_id and customer = :memory.customer
        service: db
    result: Reservation {reservation_id} is changed, and {abs(due)} USD is {'charged' if due > 0 else 'refunded'}.

  update_reservation_baggages:
    description: Add checked bags to a reservation, and charge for those that are not free.
    use_when: the customer wants to bring more luggage
    avoid_when: the trip is not booked yet; use book_reservation
    args:
      reservation_id: {type: ReservationId}
      total_baggages: {type: Bags}
      nonfree_baggages: {type: PaidBags}
      payment_id: {type: CardId}
    confirm: Check {total_baggages} bags on reservation {reservation_id}, and charge {due} USD on {payment_id}
    steps:
      - *load
      - {call: load_customer, as: customer}
      - let:
          free_bags: tables.free_bags[customer.membership][trip.cabin] * len(trip.passengers)
          due: tables.usd.bag * max(0, nonfree_baggages - trip.nonfree_baggages)
      - require_all:
          - *not_cancelled
          - require: total_baggages >= trip.total_baggages
            else: The reservation has {trip.total_baggages} bags, and none can be taken off.
          - require: nonfree_baggages == max(0, total_baggages - free_bags)
            else: This party has {free_bags} free bags, and pays for exactly the rest.
      - *check_card
      - sql:
          - |
            update reservations set total_baggages = :total_baggages, nonfree_baggages = :nonfree_baggages
            where id = :trip.id
          - *record_payment
          - *charge_card
        service: db
    result: Reservation {reservation_id} has {total_baggages} bags, and {due} USD is charged.

  update_reservation_passengers:
    description: Replace the names or birth dates of a reservation's passengers.
    use_when: a name is wrong, or someone travels in another's place
    avoid_when: the party grows; use book_reservation for the newcomers
    args:
      reservation_id: {type: ReservationId}
      passengers: {type: Passengers}
    confirm: >-
      Make the passengers of reservation {reservation_id}
      {[f'{p.first_name} {p.last_name} ({p.dob})' for p in passengers]}
    steps:
      - *load
      - require: len(passengers) == len(trip.passengers)
        else: The reservation has seats for exactly {len(trip.passengers)}.
      - require_all: [*not_cancelled]
      - sql: update reservations set passengers = :passengers where id = :trip.id
        service: db
    result: The passengers of reservation {reservation_id} are replaced.

  cancel_reservation:
    description: Cancel a whole reservation, and refund each of its payments.
    use_when: the customer no longer wants a trip, and has said why
    avoid_when: they only want other dates; use update_reservation_flights
    args:
      reservation_id: {type: ReservationId}
      reason:
        enum: [change_of_plan, airline_cancelled, health, weather, other]
        description: The reason that the customer gave.
    confirm: Cancel reservation {reservation_id} ({reason}), and refund {refund} USD
    steps:
      - *load
      - let:
          statuses: pluck(trip.legs, 'status')
          refund: sum(p.amount for p in trip.payments)
      - require_all:
          - *not_cancelled
          - require: "'flying' not in statuses and 'landed' not in statuses"
            else: The trip has begun, so only a member of staff can cancel it.
          - require: >-
              seconds_between(trip.created_at, now()) <= 24 * 3600
              or 'cancelled' in statuses
              or trip.cabin == 'business'
              or (trip.insurance == 'yes' and reason in ['health', 'weather'])
            else: >-
              After its first day, a trip is refundable only in business, if the airline dropped
              one of its flights, or by insurance for health or weather.
      - sql:
          - update reservations set status = 'cancelled', cancelled_for = :reason where id = :trip.id
          - |
            insert into payments (reservation, payment_id, amount)
            select reservation, payment_id, -amount from payments where reservation = :trip.id order by id
        service: db
    result: Reservation {reservation_id} is cancelled, and {refund} USD will be refunded.
    tests:
      - name: insurance covers illness
        args: {reservation_id: TRIP01, reason: health}
        today: 2031-03-04
        memory: {customer: rita}
        database: &insured_trip
          customers: [{id: rita, first_name: Rita, last_name: Voss, membership: regular}]
          reservations:
            - {id: TRIP01, customer: rita, origin: AAA, destination: BBB, flight_type: one_way,
               cabin: economy, passengers: [], insurance: "yes", created_at: 2031-03-01T09:00:00Z}
          payments: [{reservation: TRIP01, payment_id: card, amount: 130}]
        draft: Cancel reservation TRIP01 (health), and refund 130 USD
        approve: true
        database_after: {payments: [{amount: 130}, {amount: -130}]}
      - name: insurance does not cover a change of plan
        args: {reservation_id: TRIP01, reason: change_of_plan}
        today: 2031-03-04
        memory: {customer: rita}
        database: *insured_trip
        contains: [refundable only]

  send_certificate:
    description: Give the customer a travel certificate to make up for a cancelled or delayed flight.
    use_when: the customer asks to be compensated for such a flight
    avoid_when: they want their fare back; use cancel_reservation
    args:
      reservation_id: {type: ReservationId}
      amount: {type: integer, minimum: 1, description: The certificate's value in USD.}
    confirm: Give a certificate of {amount} USD for reservation {reservation_id}
    steps:
      - *load
      - {call: load_customer, as: customer}
      - let:
          statuses: pluck(trip.legs, 'status')
          rate: >-
            tables.usd.cancelled_flight if 'cancelled' in statuses
            else tables.usd.delayed_flight if 'delayed' in statuses and trip.status != 'booked'
            else 0
      - require_all:
          - require: customer.membership != 'regular' or trip.insurance == 'yes' or trip.cabin == 'business'
            else: A regular member is compensated only with insurance, or in business.
          - require: rate > 0
            else: Only a cancelled flight is compensated, or a delay once the trip is changed or cancelled.
          - require: rate == 0 or amount == rate * len(trip.passengers)
            else: The compensation for this trip is {rate * len(trip.passengers)} USD.
          - require: not trip.compensated
            else: This trip has been compensated already.
      - sql:
          - update reservations set compensated = true where id = :trip.id
          - |
            insert into payment_methods (id, customer, source, balance)
            values (:id, :memory.customer, 'certificate', :amount)
        service: db
        with: {id: "certificate_{uuid()[-7:]}"}
    result: The customer's profile has a new certificate of {amount} USD.
