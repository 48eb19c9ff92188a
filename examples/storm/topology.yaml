# A Flux topology. With --env-filter, its variables are filled in where it is submitted.
name: orders

config:
  topology.workers: 1
  # A bulk request holds only what the spouts may have out at once.
  topology.max.spout.pending: 20000
  topology.shellbolt.max.pending: 2000

spouts:
  # Any spout will do that emits these fields, with message ids.
  - id: orders
    className: org.apache.storm.flux.wrappers.spouts.FluxShellSpout
    constructorArgs:
      - ["${ENV-FRESHET_BIN}/storm_orders", orders]
      - [source, index, type, id]

bolts:
  - id: index
    className: org.apache.storm.flux.wrappers.bolts.FluxShellBolt
    constructorArgs:
      # Flux fills in one variable a line. The child runs in the topology jar's folder `resources`.
      - - env
        - ES_URL=${ENV-ES_URL}
        - ${ENV-FRESHET_BIN}/freshet
        - storm-bolt
        - indexer.yaml
      # A bolt that emits takes the list of its fields as a second argument.
    parallelism: 2

streams:
  - from: orders
    to: index
    grouping:
      type: FIELDS
      args: [id]
