import org.elasticsearch.cluster.service.ClusterService;
import org.elasticsearch.common.logging.LogConfigurator;
import org.elasticsearch.common.settings.Settings;
import org.elasticsearch.node.InternalSettingsPreparer;
import org.elasticsearch.node.Node;
import org.elasticsearch.plugins.PluginsLoader;
import org.elasticsearch.rest.RestController;

/// Runs one Elasticsearch node until it is killed. Maven Central has the server's jars for 9, but
/// no distribution with a launcher. Arguments: the home folder and the configuration folder.
void main(String[] arguments) throws Exception {
  var environment =
      InternalSettingsPreparer.prepareEnvironment(
          Settings.builder().put("path.home", arguments[0]).build(),
          Map.of(),
          Path.of(arguments[1]),
          () -> "freshet-test");
  LogConfigurator.configureWithoutConfig(environment.settings());
  LogConfigurator.configureESLogging();
  var modules = PluginsLoader.loadModulesBundles(environment.modulesDir(), false);
  var node =
      new Node(environment, PluginsLoader.createPluginsLoader(modules, Set.of(), Map.of(), false));
  var page = new RootPage(node.injector().getInstance(ClusterService.class));
  node.injector().getInstance(RestController.class).registerHandler(page);
  node.start();
  Thread.currentThread().join();
}
