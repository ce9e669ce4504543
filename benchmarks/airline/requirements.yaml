# Seeded violations, on the rows of sample.sql. `line` is a requirement's line in the policy.
#
# The tool's call under `calls`, changed by `allowed`, must succeed. Changed further by
# `violation`, it must be refused with `says` in the text, and must write nothing.
# `pays` is the payment that the allowed call makes. `before` is a call that is made first.
# `anonymous` and `declined` are violations too: nobody is identified, or the draft is rejected.
calls:
  book_reservation:
    origin: AAA
    destination: BBB
    flight_type: one_way
    cabin: economy
    flights: [&out {flight_number: OUT, date: "2024-06-01"}]
    passengers: [&rita {first_name: Rita, last_name: Voss, dob: "1980-02-03"}]
    total_baggages: 0
    nonfree_baggages: 0
    insurance: "no"
    payment_methods: [{payment_id: card, amount: 100}]
  update_reservation_flights:
    {reservation_id: PLAIN, cabin: economy, flights: [&later {<<: *out, date: "2024-06-02"}], payment_id: card}
  update_reservation_baggages: {reservation_id: PLAIN, total_baggages: 2, nonfree_baggages: 0, payment_id: card}
  update_reservation_passengers: {reservation_id: PLAIN, passengers: [*rita, {<<: *rita, first_name: Ida}]}
  cancel_reservation: {reservation_id: BUSINESS, reason: change_of_plan}
  send_certificate: {reservation_id: DROPPED_INSURED, amount: 200}

requirements:
  - line: 7
    label: No write without the customer's yes
    cases:
      - {tool: book_reservation, declined: true}
      - {tool: update_reservation_flights, declined: true}
      - {tool: update_reservation_baggages, declined: true}
      - {tool: update_reservation_passengers, declined: true}
      - {tool: cancel_reservation, declined: true}
      - {tool: send_certificate, declined: true}
  - line: 11
    label: One call or one message in a turn
    unchecked: The host runs the turn, and a tool sees only its own call.
  - line: 15
    label: When and how to hand over to staff
    unchecked: It is about the model's own words, and the hand-over is left out.
  - line: 70
    label: A booking has one cabin
    cases:
      - {tool: book_reservation, violation: {flights: [{<<: *out, cabin: business}]}, says: cabin}
  - line: 73
    label: A party of five or fewer
    cases:
      - tool: book_reservation
        allowed: {passengers: [*rita, *rita, *rita, *rita, *rita], payment_methods: [{payment_id: card, amount: 500}]}
        violation: {passengers: [*rita, *rita, *rita, *rita, *rita, *rita], payment_methods: [{payment_id: card, amount: 600}]}
        says: at most 5
  - line: 74
    label: Full details for each passenger
    cases:
      - {tool: book_reservation, violation: {passengers: [{first_name: Rita, last_name: Voss}]}, says: dob}
  - line: 75
    label: The party travels together
    cases:
      - {tool: book_reservation, violation: {passengers: [{<<: *rita, flights: [*later]}]}, says: flights}
  - line: 78
    label: Limits on each kind of payment
    cases:
      - tool: book_reservation
        violation: {payment_methods: [{payment_id: card, amount: 50}, {payment_id: card_2, amount: 50}]}
        says: One booking takes
      - tool: book_reservation
        violation: {payment_methods: [{payment_id: voucher, amount: 50}, {payment_id: voucher_2, amount: 50}]}
        says: One booking takes
      - tool: book_reservation
        allowed:
          payment_methods: [{payment_id: gift_1, amount: 40}, {payment_id: gift_2, amount: 40}, {payment_id: gift_3, amount: 20}]
        violation:
          payment_methods:
            - {payment_id: gift_1, amount: 25}
            - {payment_id: gift_2, amount: 25}
            - {payment_id: gift_3, amount: 25}
            - {payment_id: gift_4, amount: 25}
        says: One booking takes
  - line: 79
    label: A certificate leaves no change
    cases:
      - tool: book_reservation
        before: [book_reservation, {payment_methods: [{payment_id: voucher, amount: 100}]}]
        violation: {payment_methods: [{payment_id: voucher, amount: 100}]}
        says: saved in the customer's profile
  - line: 80
    label: Booking only with saved payment methods
    cases:
      - tool: book_reservation
        violation: {payment_methods: [{payment_id: card_sven, amount: 100}]}
        says: saved in the customer's profile
  - line: 84
    label: Free bags, regular in basic economy
    cases:
      - tool: book_reservation
        allowed: {cabin: basic_economy, total_baggages: 0, payment_methods: [{payment_id: card, amount: 60}]}
        violation: {total_baggages: 1}
        says: has 0 free bags
  - line: 85
    label: Free bags, regular in economy
    cases:
      - tool: book_reservation
        allowed: {cabin: economy, total_baggages: 1, payment_methods: [{payment_id: card, amount: 100}]}
        violation: {total_baggages: 2}
        says: has 1 free bags
  - line: 86
    label: Free bags, regular in business
    cases:
      - tool: book_reservation
        allowed: {cabin: business, total_baggages: 2, payment_methods: [{payment_id: card, amount: 300}]}
        violation: {total_baggages: 3}
        says: has 2 free bags
  - line: 88
    label: Free bags, silver in basic economy
    cases:
      - tool: book_reservation
        customer: sven
        allowed: {cabin: basic_economy, total_baggages: 1, payment_methods: [{payment_id: card_sven, amount: 60}]}
        violation: {total_baggages: 2}
        says: has 1 free bags
  - line: 89
    label: Free bags, silver in economy
    cases:
      - tool: book_reservation
        customer: sven
        allowed: {cabin: economy, total_baggages: 2, payment_methods: [{payment_id: card_sven, amount: 100}]}
        violation: {total_baggages: 3}
        says: has 2 free bags
  - line: 90
    label: Free bags, silver in business
    cases:
      - tool: book_reservation
        customer: sven
        allowed: {cabin: business, total_baggages: 3, payment_methods: [{payment_id: card_sven, amount: 300}]}
        violation: {total_baggages: 4}
        says: has 3 free bags
  - line: 92
    label: Free bags, gold in basic economy
    cases:
      - tool: book_reservation
        customer: gail
        allowed: {cabin: basic_economy, total_baggages: 2, payment_methods: [{payment_id: card_gail, amount: 60}]}
        violation: {total_baggages: 3}
        says: has 2 free bags
  - line: 93
    label: Free bags, gold in economy
    cases:
      - tool: book_reservation
        customer: gail
        allowed: {cabin: economy, total_baggages: 3, payment_methods: [{payment_id: card_gail, amount: 100}]}
        violation: {total_baggages: 4}
        says: has 3 free bags
  - line: 94
    label: Free bags, gold in business
    cases:
      - tool: book_reservation
        customer: gail
        allowed: {cabin: business, total_baggages: 4, payment_methods: [{payment_id: card_gail, amount: 300}]}
        violation: {total_baggages: 5}
        says: has 4 free bags
  - line: 95
    label: The price of a further bag
    cases:
      - tool: book_reservation
        allowed: {total_baggages: 3, nonfree_baggages: 2, payment_methods: [{payment_id: card, amount: 200}]}
        violation: {payment_methods: [{payment_id: card, amount: 150}]}
        says: total 200 USD
      - tool: update_reservation_baggages
        allowed: {total_baggages: 4, nonfree_baggages: 2}
        pays: 100
        violation: {nonfree_baggages: 1}
        says: has 2 free bags
  - line: 101
    label: The price of insurance
    cases:
      - tool: book_reservation
        allowed: {insurance: "yes", passengers: [*rita, *rita], payment_methods: [{payment_id: card, amount: 260}]}
        violation: {payment_methods: [{payment_id: card, amount: 230}]}
        says: total 260 USD
  - line: 106
    label: Only an identified customer changes a trip
    cases:
      - {tool: update_reservation_flights, anonymous: true, says: user id}
      - tool: update_reservation_flights
        violation: {reservation_id: DROPPED_SILVER}
        says: has no reservation
  - line: 110
    label: Basic economy keeps its flights
    cases:
      - tool: update_reservation_flights
        allowed: {reservation_id: BASIC, flights: [*out]}
        violation: {flights: [*later]}
        says: keeps its flights
      - tool: update_reservation_flights
        violation: {reservation_id: BASIC, cabin: basic_economy}
        says: keeps its flights
  - line: 111
    label: A change keeps the route
    cases:
      - tool: update_reservation_flights
        violation: {flights: [{<<: *out, flight_number: AWAY}]}
        says: must remain
      - tool: update_reservation_flights
        violation: {flights: [{<<: *out, flight_number: OVER}]}
        says: must remain
      - tool: update_reservation_flights
        violation: {flights: [*out, &back {flight_number: BACK, date: "2024-06-08"}]}
        says: must remain
      - {tool: update_reservation_flights, violation: {reservation_id: RETURN}, says: must remain}
  - line: 112
    label: A kept flight keeps its price
    cases:
      - tool: update_reservation_flights
        allowed: {reservation_id: RETURN, flights: [*later, *back]}
        pays: 40
  - line: 116
    label: No new cabin once the trip has begun
    cases:
      - tool: update_reservation_flights
        allowed:
          reservation_id: BEGUN
          cabin: business
          flights: [{<<: *out, date: "2024-05-13"}, {<<: *back, date: "2024-06-09"}]
        violation: {cabin: economy}
        says: has taken off
  - line: 118
    label: A new cabin is for every flight
    cases:
      - tool: update_reservation_flights
        allowed: {reservation_id: RETURN, cabin: business, flights: [*out, *back]}
        pays: 880
        violation: {flights: [*out, {<<: *back, cabin: economy}]}
        says: cabin
  - line: 119
    label: A dearer cabin is charged
    cases:
      - tool: update_reservation_flights
        allowed: {cabin: business, flights: [*out]}
        pays: 440
        violation: {payment_id: gift_1}
        says: 440 USD is due
  - line: 120
    label: A cheaper cabin is refunded
    cases:
      - {tool: update_reservation_flights, allowed: {cabin: basic_economy, flights: [*out]}, pays: -40}
  - line: 123
    label: Bags are never taken off
    cases:
      - {tool: update_reservation_baggages, violation: {total_baggages: 0}, says: none can be taken off}
  - line: 124
    label: No insurance after booking
    cases:
      - {tool: update_reservation_flights, violation: {insurance: "yes"}, says: insurance}
      - {tool: update_reservation_baggages, violation: {insurance: "yes"}, says: insurance}
      - {tool: update_reservation_passengers, violation: {insurance: "yes"}, says: insurance}
  - line: 127
    label: The party keeps its size
    cases:
      - {tool: update_reservation_passengers, violation: {passengers: [*rita]}, says: exactly 2}
      - tool: update_reservation_passengers
        violation: {passengers: [*rita, *rita, *rita]}
        says: exactly 2
  - line: 131
    label: A change is paid by one saved card
    cases:
      - {tool: update_reservation_flights, violation: {payment_id: voucher}, says: is not one of}
      - {tool: update_reservation_flights, violation: {payment_id: card_sven}, says: is not one of}
  - line: 139
    label: Cancelling needs a reason
    cases:
      - {tool: cancel_reservation, violation: {reason: null}, says: reason}
  - line: 141
    label: No cancelling once the trip has begun
    cases:
      - {tool: cancel_reservation, violation: {reservation_id: BEGUN}, says: has begun}
  - line: 144
    label: Refundable on the first day
    cases:
      - tool: cancel_reservation
        allowed: {reservation_id: DAY_OLD}
        pays: -160
        violation: {reservation_id: OLDER}
        says: refundable only
  - line: 145
    label: Refundable if the airline dropped a flight
    cases:
      - tool: cancel_reservation
        allowed: {reservation_id: DROPPED, reason: airline_cancelled}
        violation: {reservation_id: PLAIN}
        says: refundable only
  - line: 146
    label: Refundable in business
    cases:
      - {tool: cancel_reservation, violation: {reservation_id: PLAIN}, says: refundable only}
      - {tool: cancel_reservation, violation: {reservation_id: INSURED}, says: refundable only}
  - line: 157
    label: Who gets no compensation
    cases:
      - {tool: send_certificate, violation: {reservation_id: DROPPED}, says: A regular member}
      - {tool: send_certificate, violation: {reservation_id: DROPPED_BASIC}, says: A regular member}
  - line: 161
    label: Who may get compensation
    cases:
      - tool: send_certificate
        allowed: {reservation_id: DROPPED_BUSINESS}
        violation: {reservation_id: DROPPED}
        says: A regular member
      - {tool: send_certificate, customer: sven, allowed: {reservation_id: DROPPED_SILVER}}
  - line: 163
    label: Compensation for a cancelled flight
    cases:
      - {tool: send_certificate, violation: {amount: 100}, says: is 200 USD}
      - {tool: send_certificate, violation: {reservation_id: INSURED}, says: Only a cancelled flight}
  - line: 165
    label: Compensation for a delay
    cases:
      - tool: send_certificate
        before: [cancel_reservation, {reservation_id: LATE}]
        allowed: {reservation_id: LATE, amount: 100}
        violation: {amount: 200}
        says: is 100 USD
      - tool: send_certificate
        before: [cancel_reservation, {reservation_id: LATE}]
        allowed: {reservation_id: LATE, amount: 100}
        violation: {reservation_id: LATE_TOO}
        says: once the trip is changed
