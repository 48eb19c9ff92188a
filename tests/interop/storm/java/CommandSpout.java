import java.util.Map;
import org.apache.storm.spout.ShellSpout;
import org.apache.storm.topology.IRichSpout;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.tuple.Fields;

/** Storm's own ShellSpout, told which fields its child emits. */
final class CommandSpout extends ShellSpout implements IRichSpout {
  private final String[] fields;

  CommandSpout(String[] command, String[] fields) {
    super(command);
    this.fields = fields;
    changeChildCWD(false);
  }

  @Override
  public void declareOutputFields(OutputFieldsDeclarer declarer) {
    declarer.declare(new Fields(fields));
  }

  @Override
  public Map<String, Object> getComponentConfiguration() {
    return null;
  }
}
