#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include <freshet/topology/transactional/state.hpp>

namespace freshet::transactional {

/// The coordinator's word to every state task: commit the tuples with these sequence numbers.
struct CommitSignal {
  static constexpr std::string_view stream = "$commit";

  Transaction transaction;
  std::uint64_t first_sequence = 0;
  std::uint64_t end_sequence = 0;

  static Fields fields() {
    return {"stream",     "txid",           "attempt",     "first_record",
            "end_record", "first_sequence", "end_sequence"};
  }

  [[nodiscard]] std::array<Value, 7> values() const {
    return {transaction.stream,     transaction.txid, transaction.attempt, transaction.first_record,
            transaction.end_record, first_sequence,   end_sequence};
  }

  static CommitSignal in(const Tuple& tuple) {
    const auto number = [&](std::string_view field) {
      return static_cast<std::uint64_t>(tuple[field].as_integer());
    };
    return {.transaction = {.stream = std::string{tuple["stream"].as_text()},
                            .txid = number("txid"),
                            .attempt = number("attempt"),
                            .first_record = number("first_record"),
                            .end_record = number("end_record")},
            .first_sequence = number("first_sequence"),
            .end_sequence = number("end_sequence")};
  }
};

}  // namespace freshet::transactional
