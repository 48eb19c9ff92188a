import java.io.File;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.apache.storm.Config;
import org.apache.storm.StormSubmitter;
import org.apache.storm.daemon.nimbus.Nimbus;
import org.apache.storm.daemon.supervisor.Supervisor;
import org.apache.storm.generated.StormTopology;
import org.apache.storm.shade.org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.storm.shade.org.apache.zookeeper.server.ZooKeeperServer;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.tuple.Fields;

/**
 * ZooKeeper, Nimbus and a supervisor, which starts the workers of a word count as processes. Each
 * line of input is a number of sentences to count, and is answered as bench/engine.cpp would.
 */
final class WordCount {
  private static final int COUNTERS = 2;

  private WordCount() {}

  static void main(String[] arguments) {
    // Storm's threads would keep the JVM alive.
    try {
      serve(Files.readAllLines(Path.of(arguments[0])), Integer.parseInt(arguments[1]));
      Runtime.getRuntime().halt(0);
    } catch (Exception error) {
      error.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  private static void serve(List<String> sentences, int workers) throws Exception {
    String folder = Path.of("").toAbsolutePath().toString();
    startCluster(folder);
    var notes = new Notes(folder);
    submit(topology(sentences, workers, notes), workers);
    for (String line = IO.readln(); line != null; line = IO.readln()) {
      notes.put("sentences", line);
      String seconds = notes.await("seconds");
      long sum = 0;
      var busy = new HashSet<String>();
      for (int sink = 0; sink < COUNTERS; ++sink) {
        long part = Long.parseLong(notes.await("sum-" + sink));
        String process = notes.await("process-" + sink);
        sum += part;
        if (part > 0) busy.add(process);
      }
      if (busy.size() != workers) {
        throw new IllegalStateException("the words went to " + busy.size() + " processes");
      }
      IO.println("{\"seconds\":%s,\"sum\":%d}".formatted(seconds, sum));
    }
  }

  private static StormTopology topology(List<String> sentences, int workers, Notes notes) {
    var builder = new TopologyBuilder();
    builder.setSpout("sentences", new SentenceSpout(sentences, notes));
    // One in each worker, so that the spout has one beside it wherever it is placed.
    builder.setBolt("split", new Bolts.Split(), workers).localOrShuffleGrouping("sentences");
    builder
        .setBolt("count", new Bolts.Count(), COUNTERS)
        .fieldsGrouping("split", new Fields("word"))
        .allGrouping("sentences", SentenceSpout.END);
    builder
        .setBolt("sink", new Bolts.Sum(notes), COUNTERS)
        .localOrShuffleGrouping("count")
        .allGrouping("sentences", SentenceSpout.END);
    return builder.createTopology();
  }

  private static void startCluster(String folder) throws Exception {
    System.setProperty("storm.home", folder);
    var data = new File(folder);
    var address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 2181);
    ServerCnxnFactory.createFactory(address, 0).startup(new ZooKeeperServer(data, data, 15_000));
    // It serves on the thread that starts it.
    Thread.ofPlatform().start(WordCount::runNimbus);
    Supervisor.main(new String[0]);
  }

  private static void runNimbus() {
    try {
      Nimbus.main(new String[0]);
    } catch (Exception error) {
      error.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  private static void submit(StormTopology topology, int workers) throws Exception {
    // Nimbus wants a jar, though the workers have these classes on their path.
    Path jar = Path.of("empty.jar");
    new JarOutputStream(Files.newOutputStream(jar), new Manifest()).close();
    System.setProperty("storm.jar", jar.toString());
    var conf = new Config();
    conf.setNumWorkers(workers);
    StormSubmitter.submitTopology("word-count", conf, topology);
  }
}
