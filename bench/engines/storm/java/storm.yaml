storm.local.hostname: 127.0.0.1
storm.zookeeper.servers: [127.0.0.1]
nimbus.seeds: [127.0.0.1]
nimbus.monitor.freq.secs: 1
supervisor.monitor.frequency.secs: 1
supervisor.heartbeat.frequency.secs: 1
storm.daemon.metrics.reporter.plugins: []

# The cluster is suspended while Freshet runs, and must not take that for a failure.
storm.zookeeper.session.timeout: 300000
nimbus.task.timeout.secs: 300
nimbus.supervisor.timeout.secs: 300
supervisor.worker.timeout.secs: 300
topology.message.timeout.secs: 300

# The settings that Storm's "Performance Tuning" page names.
worker.childopts: -Xms2g -Xmx2g -XX:+UseParallelGC
topology.producer.batch.size: 1000
topology.transfer.batch.size: 1000
topology.batch.flush.interval.millis: 5
topology.stats.sample.rate: 0.0001
topology.disable.loadaware.messaging: true
topology.bolt.wait.progressive.level2.count: 0
topology.backpressure.wait.progressive.level2.count: 0

# No queue ever fills: each holds all that can be pending, which is 22 tuples a sentence at most.
topology.max.spout.pending: 5000
topology.executor.receive.buffer.size: 262144
topology.transfer.buffer.size: 262144
