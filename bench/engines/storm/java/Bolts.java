import java.util.HashMap;
import java.util.Map;
import org.apache.storm.task.OutputCollector;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.base.BaseRichBolt;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Tuple;
import org.apache.storm.tuple.Values;

/** The bolts of the word count. Each anchors what it emits, and acks what it gets. */
final class Bolts {
  private Bolts() {}

  private abstract static class Step extends BaseRichBolt {
    private final String[] fields;
    OutputCollector out;
    int index;
    private Object lastEnd;

    Step(String... fields) {
      this.fields = fields;
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
      declarer.declare(new Fields(fields));
    }

    @Override
    public void prepare(Map<String, Object> conf, TopologyContext context, OutputCollector out) {
      this.out = out;
      index = context.getThisTaskIndex();
    }

    @Override
    public void execute(Tuple input) {
      if (!input.getSourceStreamId().equals(SentenceSpout.END)) {
        process(input);
        out.ack(input);
      } else if (!input.getValue(0).equals(lastEnd)) {
        lastEnd = input.getValue(0);
        endRun();
      }
    }

    abstract void process(Tuple input);

    void endRun() {}
  }

  static final class Split extends Step {
    Split() {
      super("word");
    }

    @Override
    void process(Tuple input) {
      String text = input.getString(1);
      for (int from = 0, space; (space = text.indexOf(' ', from)) >= 0; from = space + 1) {
        out.emit(input, new Values(text.substring(from, space)));
      }
    }
  }

  static final class Count extends Step {
    private final Map<String, long[]> counts = new HashMap<>();

    Count() {
      super("count", "word");
    }

    @Override
    void process(Tuple input) {
      String word = input.getString(0);
      if (word.length() == 1) return;
      out.emit(input, new Values(++counts.computeIfAbsent(word, _ -> new long[1])[0], word));
    }

    @Override
    void endRun() {
      counts.clear();
    }
  }

  static final class Sum extends Step {
    private final Notes notes;
    private long sum;

    Sum(Notes notes) {
      this.notes = notes;
    }

    @Override
    void process(Tuple input) {
      sum += input.getLong(0) + input.getString(1).length();
    }

    @Override
    void endRun() {
      notes.put("sum-" + index, sum);
      notes.put("process-" + index, ProcessHandle.current().pid());
      sum = 0;
    }
  }
}
