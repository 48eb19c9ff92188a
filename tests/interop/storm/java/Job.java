import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.storm.generated.StormTopology;
import org.apache.storm.shade.net.minidev.json.JSONObject;
import org.apache.storm.topology.BasicBoltExecutor;
import org.apache.storm.topology.IRichBolt;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.tuple.Fields;

/**
 * One topology: a spout, a bolt and, if {@code checked} is given, a {@link CheckingBolt}.
 *
 * <p>The spout is {@code spout_command} with {@code spout_fields}, or else an {@link OrderSpout}.
 * The bolt has {@code tasks} tasks, and is {@code command} with {@code fields}, or else a {@link
 * OneByOneBolt} for {@code url}.
 */
final class Job {
  /** How components, which Storm copies by serializing them, find their job. */
  static volatile Job current;

  final CompletableFuture<Map<String, Object>> result = new CompletableFuture<>();
  private final JSONObject settings;

  Job(JSONObject settings) {
    this.settings = settings;
  }

  StormTopology topology() {
    var builder = new TopologyBuilder();
    builder.setSpout(
        "orders",
        has("spout_command")
            ? new CommandSpout(words("spout_command"), words("spout_fields"))
            : new OrderSpout());
    IRichBolt bolt =
        has("command")
            ? new CommandBolt(words("command"), words("fields"))
            : new BasicBoltExecutor(new OneByOneBolt(text("url")));
    builder.setBolt("work", bolt, number("tasks", 1)).fieldsGrouping("orders", new Fields("id"));
    if (has("checked")) {
      builder.setBolt("check", new CheckingBolt()).shuffleGrouping("work");
    }
    return builder.createTopology();
  }

  boolean has(String key) {
    return settings.containsKey(key);
  }

  String text(String key) {
    return settings.getAsString(key);
  }

  int number(String key, int otherwise) {
    return has(key) ? settings.getAsNumber(key).intValue() : otherwise;
  }

  JSONObject object(String key) {
    return (JSONObject) settings.getOrDefault(key, new JSONObject());
  }

  private String[] words(String key) {
    List<?> list = (List<?>) settings.getOrDefault(key, List.of());
    return list.stream().map(String::valueOf).toArray(String[]::new);
  }
}
