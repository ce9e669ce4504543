insert into products values
  ('arc', 'Arc lamp', 129), ('nook', 'Nook lamp', 49.5),
  ('globe', 'Globe bulb', 7.9), ('candle', 'Candle bulb', 4.2), ('flood', 'Flood bulb', 12);

insert into stock values
  ('arc', 'Berlin', 3), ('nook', 'Lyon', 8),
  ('globe', 'Berlin', 40), ('globe', 'Lyon', 12), ('candle', 'Lyon', 25), ('flood', 'Berlin', 0);
