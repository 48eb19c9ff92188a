name: flat
elasticsearch: {nodes: "${SINK_URL}"}
source:
  type: sql
  database: ${DATABASE_URL}
  query: select * from flat
  key: id
  changed_column: updated_at
sink: {type: index, index: flat}
