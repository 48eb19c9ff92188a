name: donations-to-queue
source:
  type: file
  path: donations.csv
  id_field: receipt
  types: {cents: integer, day: date}
sink:
  type: amqp
  url: ${AMQP_URL:-amqp://localhost}
  queue: ${QUEUE:-donations}
