#include <freshet/operators/amqp/claim.hpp>

#include <charconv>
#include <chrono>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include <freshet/topology/log.hpp>

namespace freshet::amqp {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

constexpr seconds renewal_period{2};
/// A renewal, the second until the runtime saves it, and time for its holder to stop.
constexpr seconds handover_time{5};
/// Long enough for the clocks of two hosts to differ.
constexpr seconds lifetime{60};

constexpr std::string_view released = "released";
/// No record has to be acked first, so a holder whose sink is stuck still hears of a successor.
constexpr std::uint64_t all_records = std::numeric_limits<std::uint64_t>::max();

milliseconds time_of_day() {
  return std::chrono::floor<milliseconds>(std::chrono::system_clock::now().time_since_epoch());
}

bool is_alive(std::string_view claim) {
  milliseconds::rep renewed = 0;
  return std::from_chars(claim.begin(), claim.end(), renewed).ec == std::errc{} &&
         milliseconds{renewed} > time_of_day() - lifetime;
}

}  // namespace

Claim::Claim(SpoutContext& context) : context_{context}, checkpoint_{context.checkpoint()} {
  if (is_alive(checkpoint_.position().value_or(""))) {
    contested_until_ = context.now() + handover_time;
    log::info("another process may still be reading the queue, and is given {} to stop",
              handover_time);
  }
  renew();
  checkpoint_.save();
  renewal_ = context.every(renewal_period, [this] { renew(); });
}

void Claim::renew() {
  checkpoint_.mark(std::to_string(time_of_day().count()));
  checkpoint_.advance(all_records, context_.counter("dead_letters").value());
}

void Claim::release(bool input_ended) {
  if (is_contested()) return;
  checkpoint_.mark(std::string{released});
  // The report of a run that has finished tells of its dead letters, so the next one need not.
  checkpoint_.advance(all_records, input_ended ? 0 : context_.counter("dead_letters").value());
  try {
    checkpoint_.save();
  } catch (const std::exception& error) {
    log::debug("the claim on the queue is not released: {}", error.what());
  }
}

}  // namespace freshet::amqp
