-- For psql, with the variables rows and articles.
select setseed(0.5);

create table flat as
select n::bigint as id,
       'customer-' || (random() * 1e6)::int as customer,
       (array['new', 'paid', 'shipped', 'returned'])[1 + n % 4] as state,
       (random() * 20)::int as quantity,
       (random() * 1000)::numeric(10, 2) as amount,
       n % 7 = 0 as gift,
       repeat(md5(n::text) || ' ', 4) as note,
       timestamptz '2025-01-01 00:00+00' + n * interval '1.5 s' as updated_at
from generate_series(1, :rows) n;
alter table flat add primary key (id);
create index on flat (updated_at);

create table tags as select n as id, 'tag ' || n as name from generate_series(1, 1000) n;
alter table tags add primary key (id);

create table articles as
select n as id,
       'Article ' || md5(n::text) as title,
       repeat(md5(n::text) || ' ', 8) as body,
       timestamptz '2025-01-01 00:00+00' + n * interval '1.5 s' as updated_at
from generate_series(1, :articles) n;
alter table articles add primary key (id);
create index on articles (updated_at);

create table article_tags as
select n as article_id, 1 + (n + 331 * k) % 1000 as tag_id
from generate_series(1, :articles) n, generate_series(1, 3) k
order by 1;
alter table article_tags
  add primary key (article_id, tag_id),
  add foreign key (article_id) references articles,
  add foreign key (tag_id) references tags;

vacuum (analyze, freeze);
checkpoint;
