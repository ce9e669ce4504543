-- Made-up rows for the seeded violations. Each reservation is named for what sets it apart.
insert into customers (id, first_name, last_name, membership) values
  ('rita', 'Rita', 'Voss', 'regular'),
  ('sven', 'Sven', 'Aho', 'silver'),
  ('gail', 'Gail', 'Orr', 'gold');

insert into payment_methods (id, customer, source, balance) values
  ('card', 'rita', 'credit_card', null),
  ('card_2', 'rita', 'credit_card', null),
  ('gift_1', 'rita', 'gift_card', 40),
  ('gift_2', 'rita', 'gift_card', 40),
  ('gift_3', 'rita', 'gift_card', 40),
  ('gift_4', 'rita', 'gift_card', 40),
  ('voucher', 'rita', 'certificate', 500),
  ('voucher_2', 'rita', 'certificate', 500),
  ('card_sven', 'sven', 'credit_card', null),
  ('card_gail', 'gail', 'credit_card', null);

insert into flights
select column1, column2, column3, column4, column2 || 'T18:00:00', column2 || 'T20:00:00', column5
from (values
  ('OUT', '2024-06-01', 'AAA', 'BBB', 'available'),
  ('OUT', '2024-06-02', 'AAA', 'BBB', 'available'),
  ('BACK', '2024-06-08', 'BBB', 'AAA', 'available'),
  ('BACK', '2024-06-09', 'BBB', 'AAA', 'available'),
  ('AWAY', '2024-06-01', 'AAA', 'CCC', 'available'),
  ('OVER', '2024-06-01', 'CCC', 'BBB', 'available'),
  ('OUT', '2024-05-13', 'AAA', 'BBB', 'landed'),
  ('OUT', '2024-05-14', 'AAA', 'BBB', 'cancelled'),
  ('OUT', '2024-05-15', 'AAA', 'BBB', 'delayed'));

insert into fares
select flight_number, date, column1, column2, 9
from flights, (values ('basic_economy', 60), ('economy', 100), ('business', 300))
where status = 'available';

-- Each is for two people and one bag, from AAA to BBB, at 80 USD a seat.
create temporary table trips (id, customer, cabin, insurance, created_at, out, back);
insert into trips values
  ('PLAIN', 'rita', 'economy', 'no', '2024-05-01T09:00:00', '2024-06-01', null),
  ('BASIC', 'rita', 'basic_economy', 'no', '2024-05-01T09:00:00', '2024-06-01', null),
  ('BUSINESS', 'rita', 'business', 'no', '2024-05-01T09:00:00', '2024-06-01', null),
  ('INSURED', 'rita', 'economy', 'yes', '2024-05-01T09:00:00', '2024-06-01', null),
  ('DAY_OLD', 'rita', 'economy', 'no', '2024-05-14T15:00:00', '2024-06-01', null),
  ('OLDER', 'rita', 'economy', 'no', '2024-05-14T14:59:59', '2024-06-01', null),
  ('RETURN', 'rita', 'economy', 'no', '2024-05-01T09:00:00', '2024-06-01', '2024-06-08'),
  ('BEGUN', 'rita', 'business', 'no', '2024-05-01T09:00:00', '2024-05-13', '2024-06-08'),
  ('DROPPED', 'rita', 'economy', 'no', '2024-05-01T09:00:00', '2024-05-14', null),
  ('DROPPED_BASIC', 'rita', 'basic_economy', 'no', '2024-05-01T09:00:00', '2024-05-14', null),
  ('DROPPED_INSURED', 'rita', 'economy', 'yes', '2024-05-01T09:00:00', '2024-05-14', null),
  ('DROPPED_BUSINESS', 'rita', 'business', 'no', '2024-05-01T09:00:00', '2024-05-14', null),
  ('DROPPED_SILVER', 'sven', 'economy', 'no', '2024-05-01T09:00:00', '2024-05-14', null),
  ('LATE', 'rita', 'business', 'no', '2024-05-01T09:00:00', '2024-05-15', null),
  ('LATE_TOO', 'rita', 'business', 'no', '2024-05-01T09:00:00', '2024-05-15', null);

insert into reservations (id, customer, origin, destination, flight_type, cabin, passengers,
  total_baggages, insurance, created_at)
select id, customer, 'AAA', 'BBB', iif(back is null, 'one_way', 'round_trip'), cabin,
  '[{"first_name": "Rita", "last_name": "Voss", "dob": "1980-02-03"},
    {"first_name": "Emil", "last_name": "Voss", "dob": "1982-04-05"}]',
  1, insurance, created_at
from trips;

insert into legs select id, 0, 'OUT', out, 80 from trips;
insert into legs select id, 1, 'BACK', back, 80 from trips where back is not null;
insert into payments (reservation, payment_id, amount)
select reservation, 'card', 2 * sum(price) from legs group by reservation;
