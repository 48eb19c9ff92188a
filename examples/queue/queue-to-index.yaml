name: donations-to-index
elasticsearch:
  nodes: ${ES_URL:-http://localhost:9200}
  checkpoint_index: ${CHECKPOINTS:-freshet-checkpoints}
source:
  type: amqp
  url: ${AMQP_URL:-amqp://localhost}
  queue: ${QUEUE:-donations}
sink:
  type: index
  index: ${INDEX:-donations}
  # A bulk leaves when it has 100 documents, or when its first has waited this long.
  batch_size: 100
  linger: ${LINGER:-10s}
