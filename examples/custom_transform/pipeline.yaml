name: signups
elasticsearch:
  nodes: ${ES_URL}
source:
  type: file
  path: signups.ndjson
transforms:
  - type: redact
    fields: [email, card.number]
sink:
  type: index
  index: ${INDEX:-signups}
  id_field: id
