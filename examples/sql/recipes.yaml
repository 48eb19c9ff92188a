# Recipes with their cuisine and ingredients, from three tables.
name: recipes
elasticsearch:
  nodes: ${ES_URL:-http://localhost:9200}
  checkpoint_index: ${CHECKPOINTS:-freshet-checkpoints}
source:
  type: sql
  database: ${DATABASE_URL:-sqlite:recipes.db}
  query: select id, title, method, cuisine_id, withdrawn, updated_at from recipes
  key: id
  changed_column: updated_at
  deleted_column: withdrawn
  every: 2s
transforms:
  - type: join
    query: select recipe_id, name, grams from ingredients where recipe_id in (:keys) order by name
    key: id
    foreign_key: recipe_id
    into: ingredients
  - {type: map, query: "select id, name from cuisines", key: cuisine_id, into: cuisine}
  - {type: strip_html, fields: [method]}
sink:
  type: index
  index: ${INDEX:-recipes}
