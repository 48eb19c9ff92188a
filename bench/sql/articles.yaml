name: articles
elasticsearch: {nodes: "${SINK_URL}"}
source:
  type: sql
  database: ${DATABASE_URL}
  query: select * from articles
  key: id
  changed_column: updated_at
transforms:
  - type: join
    query: >
      select article_id, id, name from article_tags join tags on tags.id = tag_id
      where article_id in (:keys)
    key: id
    foreign_key: article_id
    into: tags
sink: {type: index, index: articles}
