name: bookshop
elasticsearch:
  nodes: ${ES_URL:-http://localhost:9200}
  checkpoint_index: ${CHECKPOINTS:-freshet-checkpoints}
source:
  type: feed
  url: ${SHOP:-http://127.0.0.1:8765}/changes.json
  every: 10s
  since_parameter: since
  cursor: until
  items: changes
  document: book
  id_field: isbn
sink:
  type: index
  index: ${INDEX:-example-books}
