// Runs a broker in the working directory: Artemis.java PORT TLS_PORT, with PASSWORD in the environment.

import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.config.impl.SecurityConfiguration;
import org.apache.activemq.artemis.core.security.Role;
import org.apache.activemq.artemis.core.server.JournalType;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;
import org.apache.activemq.artemis.spi.core.security.ActiveMQJAASSecurityManager;
import org.apache.activemq.artemis.spi.core.security.jaas.InVMLoginModule;

void main(String[] ports) throws Exception {
  var password = System.getenv("PASSWORD");
  var acceptor = "tcp://127.0.0.1:%s?protocols=AMQP";
  var tls = ";sslEnabled=true;keyStoreType=PKCS12;keyStorePath=keystore.p12;keyStorePassword=";
  var allRights = new Role("clients", true, true, true, true, true, true, true, true, true, true, true, true);

  var settings = new ConfigurationImpl();
  settings.addAcceptorConfiguration("plain", acceptor.formatted(ports[0]));
  settings.addAcceptorConfiguration("tls", acceptor.formatted(ports[1]) + tls + password);
  settings.setJournalType(JournalType.NIO).setMaxDiskUsage(-1).setJMXManagementEnabled(false);
  settings.putSecurityRoles("#", Set.of(allRights));
  settings.addAddressSetting("#", new AddressSettings().setAutoDeleteQueues(false));

  var users = new SecurityConfiguration();
  users.addUser("freshet", password);
  users.addRole("freshet", "clients");

  new EmbeddedActiveMQ()
      .setConfiguration(settings)
      .setSecurityManager(new ActiveMQJAASSecurityManager(InVMLoginModule.class.getName(), users))
      .start();
  IO.println("ready");
  Thread.currentThread().join();
}
