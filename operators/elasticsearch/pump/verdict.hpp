#pragma once

#include <cstdint>
#include <string>

#include <freshet/operators/elasticsearch/client/es_transport.hpp>
#include <freshet/topology/json/json.hpp>

namespace freshet::elasticsearch {

/// What is to become of an item after one attempt.
enum class Verdict : std::uint8_t {
  done,
  more,       ///< It was answered in part: send it again at once.
  reject,     ///< The item is at fault.
  retry,      ///< Send it again after a pause.
  lost,       ///< As `retry`, but the attempt may have taken effect, or may yet.
  too_large,  ///< Send it in a smaller request.
  split,      ///< Some item of the request is at fault: send fewer, to find it.
  suspect,    ///< The item or the server is at fault. It is the item if others succeed.
  blocked,    ///< Wait for an operator.
  mistake,    ///< As `blocked`, but it ends the run if nothing has ever succeeded.
};

/// The `error` member of a reply or of one of its items.
struct ServerError {
  std::string type;
  std::string reason;
  std::string cause_type;
  std::string cause_reason;

  /// Empty if `holder` has no such object.
  static ServerError in(JsonView holder);
  /// "type: reason (type: reason)", cut to a length that suits a log line.
  [[nodiscard]] std::string describe() const;
};

/// How a request was made, as far as that changes what its failure means.
struct Attempt {
  bool alone = false;   ///< It had only one item.
  bool proven = false;  ///< An earlier item has succeeded.
};

/// Judges a request as a whole. `done` means that each item has a verdict of its own.
Verdict judge_request(const EsResult& result, Attempt attempt);

/// Judges one item that failed. The status alone is not enough: a closed index is a 400 too.
Verdict judge_item(int status, const ServerError& error, Attempt attempt);

}  // namespace freshet::elasticsearch
