// JmsClient.java send QUEUE: sends a text, a bytes and a map message, and a delete of "gone".
// JmsClient.java receive QUEUE COUNT: prints each text message, with what a JMS application sees of it.

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Queue;
import jakarta.jms.TextMessage;
import org.apache.qpid.jms.JmsConnectionFactory;

void main(String[] arguments) throws JMSException {
  var url = URI.create(System.getenv("FRESHET_TEST_AMQP"));
  var login = url.getUserInfo().split(":");
  var factory = new JmsConnectionFactory(login[0], login[1], "amqp://" + url.getHost() + ":" + url.getPort());
  try (var context = factory.createContext()) {
    var queue = context.createQueue(arguments[1]);
    if (arguments[0].equals("send")) {
      send(context, queue);
    } else {
      receive(context, queue, Integer.parseInt(arguments[2]));
    }
  }
}

void send(JMSContext context, Queue queue) {
  context.createProducer()
      .send(queue, "{\"id\":\"text\",\"city\":\"Zürich\"}")
      .send(queue, "{\"id\":\"bytes\",\"city\":\"Kraków\"}".getBytes(StandardCharsets.UTF_8))
      .send(queue, "{\"id\":\"gone\"}")
      .send(queue, Map.<String, Object>of("id", "map"))
      .setProperty("freshet_action", "delete")
      .send(queue, "{\"id\":\"gone\"}");
}

void receive(JMSContext context, Queue queue, int count) throws JMSException {
  var consumer = context.createConsumer(queue);
  for (int received = 0; received < count; received++) {
    var message = (TextMessage) consumer.receive(60_000);
    IO.println(String.join(" ",
        message.getJMSDeliveryMode() == DeliveryMode.PERSISTENT ? "persistent" : "transient",
        message.getStringProperty("freshet_action"),
        message.getStringProperty("freshet_version"),
        message.getText()));
  }
}
