import java.util.Map;
import org.apache.storm.task.ShellBolt;
import org.apache.storm.topology.IRichBolt;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.tuple.Fields;

/** Storm's own ShellBolt, told which fields its child emits. */
final class CommandBolt extends ShellBolt implements IRichBolt {
  private final String[] fields;

  CommandBolt(String[] command, String[] fields) {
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
