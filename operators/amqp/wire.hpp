#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <proton/codec.h>

#include <freshet/operators/queue/message.hpp>

namespace freshet::amqp {

/// The parts of a message that matter here. Empty text stands for what is not there.
struct Parts {
  std::string body;
  std::string id;
  std::string action;
  std::string version;
  /// Why it cannot be a record. `body` then has the whole message as it came.
  std::string fault;
  bool first_acquirer = false;
  bool counted_before = false;  ///< Its delivery count is above zero.
};

/// Reads messages as they are on the wire. For one thread at a time.
class Parser {
 public:
  /// Takes text, as JMS clients send it, and bytes in any number of sections.
  Parts parse(std::string_view message);

 private:
  bool read_section(Parts& parts);

  std::unique_ptr<pn_data_t, decltype(&pn_data_free)> data_{pn_data(16), pn_data_free};
};

/// A durable message with the document as text, which JMS clients get as a TextMessage.
std::string encode(const QueueMessage& message);

}  // namespace freshet::amqp
