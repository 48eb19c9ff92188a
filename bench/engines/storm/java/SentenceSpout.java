import java.util.List;
import java.util.Map;
import org.apache.storm.Config;
import org.apache.storm.spout.SpoutOutputCollector;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.base.BaseRichSpout;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Values;

/**
 * Emits as many sentences as it is asked for, and times them from the first emit to the last ack.
 * Then a tuple on {@link #END} has the bolts report and start afresh. Nothing is replayed: a tuple
 * that fails shows in the sum.
 *
 * <p>Storm never flushes a part of a batch that came from another worker. So sentences of
 * one-letter words, which are not counted, push the last ones through, and the end is repeated.
 */
final class SentenceSpout extends BaseRichSpout {
  static final String END = "end";
  private static final String FILLER = "a b c d e f g h i j ";

  private final List<String> sentences;
  private final Notes notes;
  private SpoutOutputCollector out;
  private long wanted;
  private long emitted;
  private long settled;
  private long start;
  private int batch;

  SentenceSpout(List<String> sentences, Notes notes) {
    this.sentences = sentences;
    this.notes = notes;
  }

  @Override
  public void declareOutputFields(OutputFieldsDeclarer declarer) {
    declarer.declare(new Fields("n", "text"));
    declarer.declareStream(END, new Fields("start"));
  }

  @Override
  public void open(Map<String, Object> conf, TopologyContext context, SpoutOutputCollector out) {
    this.out = out;
    batch = ((Number) conf.get(Config.TOPOLOGY_PRODUCER_BATCH_SIZE)).intValue();
  }

  @Override
  public void nextTuple() {
    if (emitted < wanted) {
      Long n = emitted++;
      out.emit(new Values(n, sentences.get((int) (n % sentences.size()))), n);
    } else if (wanted > 0) {
      out.emit(new Values(-1L, FILLER), FILLER);
    } else if (notes.take("sentences") instanceof String request) {
      wanted = Long.parseLong(request);
      start = System.nanoTime();
    }
  }

  @Override
  public void ack(Object id) {
    if (id == FILLER || ++settled < wanted) return;
    notes.put("seconds", (System.nanoTime() - start) / 1e9);
    wanted = emitted = settled = 0;
    for (int copy = 0; copy <= batch; ++copy) out.emit(END, new Values(start));
  }

  @Override
  public void fail(Object id) {
    ack(id);
  }
}
