import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.LongValue;
import org.apache.flink.util.Collector;

/**
 * A word count on Flink in this JVM, with exactly-once checkpoints. Each line of input is a number
 * of sentences to count, and is answered as bench/engine.cpp would, with the checkpoints added.
 */
final class WordCount {
  private static final int COUNTERS = 2;

  // A job's tasks run in this JVM, and leave their results here.
  private static final AtomicLong start = new AtomicLong();
  private static final AtomicLong end = new AtomicLong();
  private static final AtomicLong total = new AtomicLong();
  private static final AtomicLong checkpoints = new AtomicLong();

  private WordCount() {}

  static void main(String[] arguments) throws Exception {
    if (!arguments[1].equals("1")) throw new IllegalArgumentException("it runs as one worker");
    List<String> sentences = Files.readAllLines(Path.of(arguments[0]));
    var cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(settings())
                .setNumSlotsPerTaskManager(COUNTERS)
                .build());
    try {
      cluster.start();
      for (String line = IO.readln(); line != null; line = IO.readln()) {
        total.set(0);
        checkpoints.set(0);
        cluster.executeJobBlocking(job(sentences, Long.parseLong(line)));
        IO.println(
            "{\"seconds\":%s,\"sum\":%s,\"checkpoints\":%s}"
                .formatted((end.get() - start.get()) / 1e9, total, checkpoints));
      }
    } finally {
      cluster.close();
    }
  }

  private static Configuration settings() {
    return Configuration.fromMap(
        Map.of(
            "execution.checkpointing.interval", "1 s",
            "execution.checkpointing.dir", Path.of("checkpoints").toUri().toString(),
            "state.backend.type", "hashmap",
            "pipeline.object-reuse", "true",
            "pipeline.generic-types", "false",
            "restart-strategy.type", "none"));
  }

  private static JobGraph job(List<String> sentences, long count) {
    var job = StreamExecutionEnvironment.createLocalEnvironment(COUNTERS, settings());
    job.fromSource(new NumberSequenceSource(0, count - 1), WatermarkStrategy.noWatermarks(), "n")
        .setParallelism(1)
        .flatMap(new Split(sentences))
        .setParallelism(1)
        .keyBy(word -> word, Types.STRING)
        .map(new Count())
        .sinkTo(_ -> new Sum());
    return job.getStreamGraph().getJobGraph();
  }

  private record Split(List<String> sentences) implements FlatMapFunction<Long, String> {
    @Override
    public void flatMap(Long n, Collector<String> out) {
      if (n == 0) start.set(System.nanoTime());
      String text = sentences.get((int) (n % sentences.size()));
      for (int from = 0, space; (space = text.indexOf(' ', from)) >= 0; from = space + 1) {
        out.collect(text.substring(from, space));
      }
    }
  }

  private static final class Count extends RichMapFunction<String, Tuple2<LongValue, String>>
      implements CheckpointListener {
    private final Tuple2<LongValue, String> result = new Tuple2<>();
    private ValueState<LongValue> state;

    @Override
    public void open(OpenContext context) {
      state = getRuntimeContext().getState(new ValueStateDescriptor<>("count", LongValue.class));
    }

    @Override
    public Tuple2<LongValue, String> map(String word) throws Exception {
      // The heap back end hands out the stored object, so changing it saves a second look-up.
      LongValue count = state.value();
      if (count == null) state.update(count = new LongValue());
      count.setValue(count.getValue() + 1);
      result.setFields(count, word);
      return result;
    }

    @Override
    public void notifyCheckpointComplete(long id) {
      boolean timed = start.get() > end.get();
      boolean first = getRuntimeContext().getTaskInfo().getIndexOfThisSubtask() == 0;
      if (timed && first) checkpoints.incrementAndGet();
    }
  }

  private static final class Sum implements SinkWriter<Tuple2<LongValue, String>> {
    private long sum;

    @Override
    public void write(Tuple2<LongValue, String> counted, Context context) {
      sum += counted.f0.getValue() + counted.f1.length();
    }

    /** The time ends with the last word, and leaves out the wait for the last checkpoint. */
    @Override
    public void flush(boolean endOfInput) {
      if (!endOfInput) return;
      end.set(System.nanoTime());
      total.addAndGet(sum);
    }

    @Override
    public void close() {}
  }
}
