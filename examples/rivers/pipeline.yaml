name: shops
elasticsearch:
  nodes: ${ES_URL:-http://localhost:9200}
  checkpoint_index: ${CHECKPOINTS:-freshet-checkpoints}
source:
  type: rivers
  definitions: ${PREFIX:-example}-rivers
  origins: ${SHOP:-http://127.0.0.1:8765}
  indices: ${PREFIX:-example}-shop-*
  # What a river's document leaves out.
  since_parameter: since
  cursor: until
  items: changes
sink:
  type: index
  index: ${PREFIX:-example}-shop-other
