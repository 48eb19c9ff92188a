# Indexes tuples that have the fields source, index, type and id, as Storm's own EsIndexBolt did.
name: indexer
elasticsearch:
  nodes: ${ES_URL:-http://localhost:9200}
source:
  type: storm
sink:
  type: index
