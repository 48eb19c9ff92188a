#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>

#include <freshet/tests/support/bulk_items.hpp>
#include <freshet/tests/support/http.hpp>

namespace freshet::testing {

/// What a FaultProxy can do with a request.
namespace fault {

/// Forwards it and returns the reply.
struct Pass {};

/// Answers without forwarding: `Answer{.status = 413}`.
using Answer = HttpResponse;

/// Closes the connection without forwarding.
struct Close {};

/// Forwards it, then closes the connection without a reply.
struct DropReply {};

/// Passes it, with a pause before and after forwarding.
struct Delay {
  std::chrono::milliseconds before{0};
  std::chrono::milliseconds after{0};
};

/// Passes it when the test calls `release`.
struct Hold {};

/// Never forwards it, and stays silent until the client gives up.
struct Swallow {};

/// Never replies, but forwards it later, so that it can land after its own resend.
struct Late {
  std::optional<std::chrono::milliseconds> after;  ///< If absent, when the test calls `release`.
  bool silent = false;  ///< Leaves the connection open instead of closing it at once.
};

/// For `_bulk`: fails the chosen items, forwards the others, and merges the reply in position.
/// Without an upstream, the others are reported as done.
struct RefuseItems {
  std::function<bool(const SentItem&)> chosen;
  int status = 429;
  std::string type = "rejected_execution_exception";
  std::string reason = "the write queue is full";
};

/// An HTML page with status 502, as a load balancer sends.
Answer bad_gateway();

/// A whole-request error in the server's own format.
Answer server_error(int status, const std::string& type, const std::string& reason);

}  // namespace fault

using Fault = std::variant<fault::Pass, fault::Answer, fault::Close, fault::DropReply, fault::Delay,
                           fault::Hold, fault::Swallow, fault::Late, fault::RefuseItems>;

/// Chooses the fault for each request.
using FaultScript = std::function<Fault(const HttpRequest&)>;

struct RandomFaultOptions {
  double rate = 0.3;  ///< The share of `_bulk` requests that meet a fault.
  /// The longest delay, and the latest that a late request lands: keep it under the grace period.
  std::chrono::milliseconds longest_delay{50};
  bool late = true;      ///< Whether to include late requests.
  bool silence = false;  ///< Whether to swallow requests, which costs the client a timeout each.
};

/// A seeded mix of the faults that a client must survive, for `_bulk` only: refused items, 429,
/// 502, 413 (never for a single item), closed connections, lost replies, delays and late requests.
FaultScript random_faults(std::uint64_t seed, const RandomFaultOptions& options = {});

}  // namespace freshet::testing
