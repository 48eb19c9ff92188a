name: products
elasticsearch:
  nodes: ${ES_URL:-http://localhost:9200}
source:
  type: file
  path: products.ndjson
sink:
  type: index
  index: ${INDEX:-products}
  id_field: sku
  mappings:
    properties:
      name: {type: "${NAME_TYPE:-keyword}"}
