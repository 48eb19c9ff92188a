import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import org.apache.storm.topology.BasicOutputCollector;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.ReportedFailedException;
import org.apache.storm.topology.base.BaseBasicBolt;
import org.apache.storm.tuple.Tuple;

/** One blocking request for each tuple, on a connection that is kept, as Storm's own bolt made. */
final class OneByOneBolt extends BaseBasicBolt {
  private final String url;

  OneByOneBolt(String url) {
    this.url = url;
  }

  @Override
  public void execute(Tuple input, BasicOutputCollector out) {
    String path = "/" + input.getStringByField("index") + "/_doc/" + input.getStringByField("id");
    try {
      var request = (HttpURLConnection) URI.create(url + path).toURL().openConnection(Proxy.NO_PROXY);
      request.setRequestProperty("Content-Type", "application/json");
      request.setDoOutput(true);
      try (var body = request.getOutputStream()) {
        body.write(input.getStringByField("source").getBytes(StandardCharsets.UTF_8));
      }
      try (var reply = request.getInputStream()) {
        reply.readAllBytes();
      }
    } catch (IOException error) {
      throw new ReportedFailedException(error);
    }
  }

  @Override
  public void declareOutputFields(OutputFieldsDeclarer declarer) {}
}
