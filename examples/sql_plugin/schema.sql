create table customers (id integer primary key, name text, city text);
insert into customers values (7, 'Harbour Cafe', 'Bergen');
create table order_report (id integer primary key, item text, state text, customer json, stock integer);
