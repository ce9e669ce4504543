create table products (
  sku text primary key,
  name text not null,
  price numeric not null check (price >= 0)
);

create table stock (
  sku text not null references products,
  store text not null,
  quantity integer not null check (quantity >= 0),
  primary key (sku, store)
);
