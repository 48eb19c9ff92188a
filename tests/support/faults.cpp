#include <freshet/tests/support/faults.hpp>

#include <iomanip>
#include <random>
#include <sstream>

namespace freshet::testing {
namespace {

using Random = std::mt19937_64;

Fault any_fault(const HttpRequest& request, const RandomFaultOptions& options, Random& random) {
  const auto pause = [&] {
    return std::chrono::milliseconds{
        std::uniform_int_distribution<std::int64_t>(0, options.longest_delay.count())(random)};
  };
  std::vector<Fault> menu{
      fault::RefuseItems{
          .chosen = [coin = Random(random())](const SentItem&) mutable { return coin() % 3 == 0; }},
      fault::server_error(429, "rejected_execution_exception", "the node is busy"),
      fault::bad_gateway(),
      fault::Close{},
      fault::DropReply{},
      fault::Delay{.before = pause(), .after = pause()},
  };
  if (bulk_items(request).size() > 1) menu.emplace_back(fault::Answer{.status = 413});
  if (options.late) menu.emplace_back(fault::Late{.after = pause()});
  if (options.silence) menu.emplace_back(fault::Swallow{});
  return menu[random() % menu.size()];
}

}  // namespace

fault::Answer fault::bad_gateway() {
  return {.status = 502,
          .headers = {{"Content-Type", "text/html"}},
          .body = "<html><body><h1>502 Bad Gateway</h1></body></html>\r\n"};
}

fault::Answer fault::server_error(int status, const std::string& type, const std::string& reason) {
  std::ostringstream cause;
  cause << R"("type":)" << std::quoted(type) << R"(,"reason":)" << std::quoted(reason);
  return {.status = status,
          .body = R"({"error":{"root_cause":[{)" + cause.str() + "}]," + cause.str() +
                  R"(},"status":)" + std::to_string(status) + "}"};
}

FaultScript random_faults(std::uint64_t seed, const RandomFaultOptions& options) {
  return [random = Random(seed), options](const HttpRequest& request) mutable -> Fault {
    if (!request.is_bulk() || !std::bernoulli_distribution(options.rate)(random)) {
      return fault::Pass{};
    }
    return any_fault(request, options, random);
  };
}

}  // namespace freshet::testing
