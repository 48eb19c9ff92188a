import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.storm.Config;
import org.apache.storm.DaemonConfig;
import org.apache.storm.LocalCluster;
import org.apache.storm.generated.KillOptions;
import org.apache.storm.shade.net.minidev.json.JSONObject;
import org.apache.storm.shade.net.minidev.json.JSONValue;
import org.apache.storm.shade.org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.storm.shade.org.apache.zookeeper.server.ZooKeeperServer;

/**
 * Storm in one JVM, with its state in the folder that the argument names. It runs each {@link Job}
 * on standard input, and prints a line of JSON for it.
 */
final class Cluster {
  private Cluster() {}

  static void main(String[] arguments) {
    // Storm's threads would keep the JVM alive.
    try {
      serve(new File(arguments[0]));
      Runtime.getRuntime().halt(0);
    } catch (Exception error) {
      error.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  private static void serve(File folder) throws Exception {
    LocalCluster cluster =
        new LocalCluster.Builder()
            .withSupervisors(1)
            .withPortsPerSupervisor(4)
            .withDaemonConf(Config.STORM_ZOOKEEPER_SERVERS, List.of("127.0.0.1"))
            .withDaemonConf(Config.STORM_ZOOKEEPER_PORT, startZooKeeper(folder))
            .withDaemonConf(Config.STORM_LOCAL_HOSTNAME, "127.0.0.1")
            .withDaemonConf(DaemonConfig.NIMBUS_MONITOR_FREQ_SECS, 1)
            .withDaemonConf(DaemonConfig.SUPERVISOR_MONITOR_FREQUENCY_SECS, 1)
            .build();
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    int count = 0;
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      Job job = new Job((JSONObject) JSONValue.parseWithException(line));
      String name = "job-" + ++count;
      // Local mode would turn the timeouts off.
      var conf = new HashMap<String, Object>(Map.of(Config.TOPOLOGY_ENABLE_MESSAGE_TIMEOUTS, true));
      conf.putAll(job.object("conf"));
      Job.current = job;
      cluster.submitTopology(name, conf, job.topology());
      IO.println(JSONValue.toJSONString(job.result.join()));
      var atOnce = new KillOptions();
      atOnce.set_wait_secs(0);
      cluster.killTopologyWithOpts(name, atOnce);
    }
  }

  /** The one that LocalCluster would start listens on every interface. */
  private static int startZooKeeper(File folder) throws Exception {
    var loopback = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    ServerCnxnFactory factory = ServerCnxnFactory.createFactory(loopback, 0);
    factory.startup(new ZooKeeperServer(folder, folder, 2000));
    return factory.getLocalPort();
  }
}
