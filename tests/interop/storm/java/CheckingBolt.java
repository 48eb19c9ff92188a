import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.storm.topology.BasicOutputCollector;
import org.apache.storm.topology.FailedException;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.base.BaseBasicBolt;
import org.apache.storm.tuple.Tuple;
import org.apache.storm.utils.TupleUtils;

/**
 * Fails each id that ends in 7 once, so that it comes again only if it was anchored. When it has
 * accepted {@code checked} ids, it ends the job with their tuples.
 */
final class CheckingBolt extends BaseBasicBolt {
  private final Set<String> failed = new HashSet<>();
  private final Map<String, List<Object>> accepted = new TreeMap<>();

  @Override
  public void execute(Tuple input, BasicOutputCollector out) {
    if (TupleUtils.isTick(input)) {
      return;
    }
    String id = String.valueOf(input.getValueByField("id"));
    if (id.endsWith("7") && failed.add(id)) {
      throw new FailedException();
    }
    accepted.put(id, input.getValues());
    if (accepted.size() == Job.current.number("checked", 0)) {
      Job.current.result.complete(Map.of("tuples", new TreeMap<>(accepted)));
    }
  }

  @Override
  public void declareOutputFields(OutputFieldsDeclarer declarer) {}
}
