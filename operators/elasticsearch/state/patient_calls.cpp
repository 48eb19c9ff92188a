#include <freshet/operators/elasticsearch/state/patient_calls.hpp>

#include <algorithm>
#include <format>
#include <utility>

#include <freshet/operators/elasticsearch/pump/verdict.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/sleep.hpp>

namespace freshet::elasticsearch {

PatientCalls::PatientCalls(EsTransport& transport, Options options, std::stop_token stop)
    : transport_{transport},
      options_{std::move(options)},
      stop_{std::move(stop)},
      end_{Clock::now() + options_.deadline} {}

HttpResponse PatientCalls::call(EsRequest request, std::initializer_list<int> expected) {
  std::string trouble = "the time ran out";
  while (!stop_.stop_requested() && Clock::now() < end_) {
    request.timeout = std::chrono::ceil<std::chrono::milliseconds>(end_ - Clock::now());
    EsResult result = transport_.call(request, stop_);
    if (result && (result->ok() || std::ranges::contains(expected, result->status))) {
      return *std::move(result);
    }
    trouble = result ? describe(*result) : result.error().message;
    if (!options_.proven && judge_request(result, {.alone = true}) == Verdict::mistake) {
      throw FatalError{std::format("cannot use {}: {}", options_.subject, trouble)};
    }
    sleep_for(std::min<Clock::duration>(end_ - Clock::now(), backoff_.next()), stop_);
  }
  throw Unavailable{std::format("cannot reach {}: {}", options_.subject, trouble)};
}

void PatientCalls::create_index(const Dialect& dialect, std::string_view index,
                                std::string definition) {
  call({.method = HttpMethod::put,
        .path = dialect.typeless("/" + percent_encode(index)),
        .body = std::make_shared<const std::string>(std::move(definition))},
       {400, 403});
}

}  // namespace freshet::elasticsearch
