import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Map;
import java.util.Queue;
import org.apache.storm.spout.SpoutOutputCollector;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.base.BaseRichSpout;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Values;

/**
 * Emits numbered orders for {@code index}, up to {@code tuples} or for {@code milliseconds}, and
 * replays those that fail. With a {@code progress} file, it keeps there how many are acked without a
 * gap, and starts from that. The clock starts at the first ack, when the bolt is up.
 */
final class OrderSpout extends BaseRichSpout {
  private final BitSet acked = new BitSet();
  private final Queue<Integer> failed = new ArrayDeque<>();
  private transient Job job;
  private transient SpoutOutputCollector collector;
  private String index;
  private int first;
  private int next;
  private int prefix;
  private int end;
  private int failures;
  private long start;
  private long nanoseconds;

  @Override
  public void open(Map<String, Object> conf, TopologyContext context, SpoutOutputCollector out) {
    job = Job.current;
    collector = out;
    index = job.text("index");
    end = job.number("tuples", Integer.MAX_VALUE);
    nanoseconds = job.number("milliseconds", Integer.MAX_VALUE) * 1_000_000L;
    first = next = prefix = readProgress();
  }

  @Override
  public void nextTuple() {
    if (!failed.isEmpty()) {
      emit(failed.remove());
    } else if (next < end && (start != 0 || next == first)) {
      emit(next++);
      if (start != 0 && System.nanoTime() - start > nanoseconds) {
        end = next;
      }
    }
  }

  private void emit(int number) {
    String source =
        "{\"n\":" + number + ",\"customer\":\"c" + number % 3 + "\",\"total\":" + number % 1000
            + ".10,\"serial\":\"S-" + number * 7919L + "\",\"note\":\"Größe 42, \\\"blau\\\" 🚚\"}";
    collector.emit(new Values(source, index, "order", Integer.toString(number)), number);
  }

  @Override
  public void ack(Object number) {
    if (start == 0) {
      start = System.nanoTime();
    }
    acked.set((Integer) number);
    int before = prefix;
    prefix = acked.nextClearBit(prefix);
    if (prefix / 1000 != before / 1000 && job.has("progress")) {
      writeProgress();
    }
    if (prefix == end) {
      double seconds = (System.nanoTime() - start) / 1e9;
      job.result.complete(
          Map.of("first", first, "acked", end - first, "failed", failures, "seconds", seconds));
    }
  }

  @Override
  public void fail(Object number) {
    ++failures;
    failed.add((Integer) number);
  }

  @Override
  public void declareOutputFields(OutputFieldsDeclarer declarer) {
    declarer.declare(new Fields("source", "index", "type", "id"));
  }

  private int readProgress() {
    try {
      return job.has("progress")
          ? Integer.parseInt(Files.readString(Path.of(job.text("progress"))))
          : 0;
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  private void writeProgress() {
    try {
      Path draft = Files.writeString(Path.of(job.text("progress") + ".new"), String.valueOf(prefix));
      Files.move(draft, Path.of(job.text("progress")), StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
