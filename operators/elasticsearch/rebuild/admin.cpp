#include <freshet/operators/elasticsearch/rebuild/admin.hpp>

#include <utility>

#include <freshet/operators/elasticsearch/state/patient_calls.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/log.hpp>
#include <freshet/topology/sleep.hpp>

namespace freshet::elasticsearch {
namespace {

constexpr std::chrono::seconds hurried_deadline{10};

}  // namespace

Admin::Admin(EsConfig cluster, std::string subject, std::stop_token stop)
    : client_{std::make_shared<EsClient>(std::move(cluster))},
      dialect_{client_->connect(stop)},
      subject_{std::move(subject)},
      stop_{std::move(stop)} {}

Admin Admin::hurried(std::stop_token stop) const {
  Admin other = *this;
  other.stop_ = std::move(stop);
  other.hurried_ = true;
  return other;
}

Admin::Reply Admin::call(const Request& request, std::initializer_list<int> expected) const {
  EsRequest sent{.method = request.method, .path = request.path};
  if (!request.body.empty()) sent.body = std::make_shared<const std::string>(request.body);
  const PatientCalls::Options options{.subject = subject_,
                                      .deadline = hurried_ ? hurried_deadline : request.timeout};
  while (true) {
    try {
      const HttpResponse response = PatientCalls{*client_, options, stop_}.call(sent, expected);
      auto body = Json::try_parse(response.body);
      if (!body && response.ok()) throw Unavailable{subject_ + ": the reply is not JSON"};
      return {.status = response.status,
              .body = std::move(body).value_or(Json{}),
              .summary = response.ok() ? "" : describe(response)};
    } catch (const Unavailable& outage) {
      if (hurried_) throw;
      pause(std::chrono::seconds{1}, stop_);
      log::warn("waiting: {}", outage.what());
    }
  }
}

void pause(Clock::duration time, const std::stop_token& stop) {
  if (!sleep_for(time, stop)) throw FatalError{"stopped before it was done"};
}

std::string path_of(std::string_view name, std::string_view rest) {
  return ("/" + percent_encode(name)).append(rest);
}

}  // namespace freshet::elasticsearch
