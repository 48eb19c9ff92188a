// bare_amqp HOST:PORT USER QUEUE COUNT, with PASSWORD in the environment: the yardstick for the
// AMQP spout. It receives, decodes and accepts that many messages with Proton, and prints their
// number.

#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

#include <proton/connection.h>
#include <proton/delivery.h>
#include <proton/link.h>
#include <proton/message.h>
#include <proton/proactor.h>
#include <proton/sasl.h>
#include <proton/session.h>
#include <proton/transport.h>

namespace {

constexpr int window = 1000;

void connect(pn_proactor_t* proactor, const std::vector<std::string>& words) {
  pn_connection_t* const connection = pn_connection();
  pn_connection_set_container(connection, "bare");
  pn_connection_set_user(connection, words.at(2).c_str());
  pn_connection_set_password(connection, std::getenv("PASSWORD"));
  pn_connection_open(connection);
  pn_session_t* const session = pn_session(connection);
  pn_session_open(session);
  pn_link_t* const link = pn_receiver(session, "bare");
  pn_terminus_set_address(pn_link_source(link), words.at(3).c_str());
  pn_terminus_set_durability(pn_link_source(link), PN_CONFIGURATION);
  pn_link_open(link);
  pn_link_flow(link, window);
  pn_transport_t* const transport = pn_transport();
  pn_sasl_allowed_mechs(pn_sasl(transport), "PLAIN");
  pn_sasl_set_allow_insecure_mechs(pn_sasl(transport), true);
  pn_proactor_connect2(proactor, connection, transport, words.at(1).c_str());
}

/// False if the message is not whole yet.
bool discard(pn_delivery_t* delivery, pn_message_t* message, std::string& bytes) {
  if (!pn_delivery_readable(delivery) || pn_delivery_partial(delivery)) return false;
  pn_link_t* const link = pn_delivery_link(delivery);
  bytes.resize(pn_delivery_pending(delivery));
  pn_link_recv(link, bytes.data(), bytes.size());
  pn_message_decode(message, bytes.data(), bytes.size());
  pn_delivery_update(delivery, PN_ACCEPTED);
  pn_delivery_settle(delivery);
  if (pn_link_credit(link) <= 0) pn_link_flow(link, window - pn_link_credit(link));
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words{argv, argv + argc};
  const long wanted = std::stol(words.at(4));
  pn_proactor_t* const proactor = pn_proactor();
  pn_message_t* const message = pn_message();
  connect(proactor, words);

  long received = 0;
  std::string bytes;
  for (bool open = true; open;) {
    pn_event_batch_t* const batch = pn_proactor_wait(proactor);
    while (pn_event_t* const event = pn_event_batch_next(batch)) {
      const pn_event_type_t type = pn_event_type(event);
      if (type == PN_DELIVERY && discard(pn_event_delivery(event), message, bytes) &&
          ++received == wanted) {
        pn_link_detach(pn_event_link(event));
      }
      if (type == PN_LINK_REMOTE_DETACH || type == PN_LINK_REMOTE_CLOSE) {
        pn_connection_close(pn_event_connection(event));
      }
      if (type == PN_TRANSPORT_CLOSED) open = false;
    }
    pn_proactor_done(proactor, batch);
  }
  pn_message_free(message);
  pn_proactor_free(proactor);
  std::cout << received << '\n';
}
