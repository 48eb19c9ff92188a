name: orders
parallelism: 3
elasticsearch:
  nodes: ${ES_URL}
  checkpoint_index: ${CHECKPOINT_INDEX:-freshet-checkpoints}
source:
  type: file
  path: ${INPUT}
  worker: 0  # the host that has the files
sink:
  type: index
  index: ${INDEX:-orders}
  id_field: id
