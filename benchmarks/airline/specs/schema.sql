create table customers (
  id text primary key,
  first_name text not null,
  last_name text not null,
  dob text,
  email text,
  membership text not null,
  address json,
  saved_passengers json
);

create table payment_methods (
  id text primary key,
  customer text not null references customers,
  source text not null,
  -- Null for a credit card.
  balance integer check (balance >= 0),
  brand text,
  last_four text
);

create table flights (
  flight_number text not null,
  date text not null,
  origin text not null,
  destination text not null,
  departs text not null,
  arrives text not null,
  status text not null,
  primary key (flight_number, date)
);
create index flights_by_origin on flights (origin, date);

-- Only a flight that is on sale has fares.
create table fares (
  flight_number text not null,
  date text not null,
  cabin text not null,
  price integer not null,
  seats integer not null,
  primary key (flight_number, date, cabin)
);

create table reservations (
  id text primary key,
  customer text not null references customers,
  origin text not null,
  destination text not null,
  flight_type text not null,
  cabin text not null,
  passengers json not null,
  total_baggages integer not null default 0,
  nonfree_baggages integer not null default 0,
  insurance text not null default 'no',
  created_at text not null,
  -- One of booked, changed and cancelled.
  status text not null default 'booked',
  cancelled_for text,
  compensated boolean not null default false
);

create table legs (
  reservation text not null references reservations,
  position integer not null,
  flight_number text not null,
  date text not null,
  price integer not null,
  primary key (reservation, position)
);

-- A refund is a negative amount.
create table payments (
  id integer primary key,
  reservation text not null references reservations,
  payment_id text not null,
  amount integer not null
);

create view offers as
select flight_number, date, origin, destination, departs, arrives,
  json_group_object(cabin, price) as prices_usd, json_group_object(cabin, seats) as seats
from flights join fares using (flight_number, date)
group by origin, date, flight_number;
