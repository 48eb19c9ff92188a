create table cuisines (id integer primary key, name varchar(40) not null);

create table recipes (
  id integer primary key,
  title varchar(80) not null,
  method text not null,
  cuisine_id integer,
  withdrawn integer not null default 0,
  updated_at timestamp not null default current_timestamp
);
create index recipes_by_change on recipes (updated_at);

create table ingredients (
  recipe_id integer not null,
  name varchar(40) not null,
  grams integer not null,
  primary key (recipe_id, name)
);

insert into cuisines values (1, 'Greek'), (2, 'Korean');

insert into recipes (id, title, method, cuisine_id, withdrawn) values
  (1, 'Kimchi fried rice', '<p>Fry the kimchi, then the rice.</p>', 2, 0),
  (2, 'Baked feta', '<p>Bake until <b>just</b> soft.</p>', 1, 0),
  (3, 'Buttered toast', '<p>Toast, then butter.</p>', null, 0),
  (4, 'Boiled lettuce', '<p>Do not.</p>', null, 1);

insert into ingredients values
  (1, 'kimchi', 120), (1, 'rice', 300), (2, 'feta', 150), (2, 'tomatoes', 200), (3, 'bread', 70);
