# Orders from a file, with their customers from a database and their stock from a service, into a
# flat table.
name: order-report
source:
  type: file
  path: orders.ndjson
transforms:
  - type: join
    database: ${DATABASE_URL}
    query: select id, name, city from customers where id in (:keys)
    key: customer_id
    foreign_key: id
    into: customer
    one: true
  - type: map
    key: state
    values: {1: open, 2: shipped}
  - type: service
    url: ${STOCK_URL}
    key: item
    into: stock
    default: 0
    cache_age: 30s
sink:
  type: table
  database: ${DATABASE_URL}
  table: order_report
  columns: [item, state, customer, stock]
