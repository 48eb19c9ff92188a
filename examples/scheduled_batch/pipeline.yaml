name: shop-events
schedule: "*/5 * * * *"
timezone: Europe/Berlin
window: 1d
time_field: time
elasticsearch:
  nodes: ${ES_URL}
source:
  type: file
  path: ${EVENTS}/*.ndjson
sink:
  type: index
  index: ${INDEX:-events}-{time:%Y.%m.%d}
  id_field: id
  settings: {number_of_shards: 1, number_of_replicas: 0}
  mappings:
    properties:
      time: {type: date}
      kind: {type: keyword}
