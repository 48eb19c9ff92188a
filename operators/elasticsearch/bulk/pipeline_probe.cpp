#include <freshet/operators/elasticsearch/bulk/pipeline_probe.hpp>

#include <algorithm>
#include <array>

#include <freshet/operators/elasticsearch/client/reply_json.hpp>

namespace freshet::elasticsearch {
namespace {

constexpr std::chrono::seconds answer_age{10};

bool has_no_pipeline(JsonView index) {
  const auto settings = find_typed(index, "settings", JsonView::Type::object);
  return settings &&
         std::ranges::all_of(std::array{"index.default_pipeline", "index.final_pipeline"},
                             [&](const char* name) {
                               const std::string pipeline = find_text(*settings, name);
                               return pipeline.empty() || pipeline == "_none";
                             });
}

/// An alias answers for each of its indices.
bool says_no_pipeline(const EsResult& result) {
  const Json reply =
      result && result->ok() ? Json::try_parse(result->body).value_or(Json{}) : Json{};
  if (reply.view().type() != JsonView::Type::object) return false;
  const auto indices = reply.view().members();
  return !indices.empty() &&
         std::ranges::all_of(indices, [](const auto& one) { return has_no_pipeline(one.second); });
}

}  // namespace

void PipelineProbe::look_at(Index& index, Clock::time_point now) {
  // Before the first write, it may not exist.
  if (!index.written || now < index.probe_again_at) return;
  index.probe_again_at = now + answer_age;
  // Without the UUID, an index that has no pipeline would be left out of the reply.
  transport_.send(
      {.path = "/" + percent_encode(index.name) +
               "/_settings/index.uuid,index.*_pipeline?flat_settings=true"},
      [&index, post = post_](const EsResult& result) {
        post([&index, none = says_no_pipeline(result)] { index.without_pipeline = none; });
      });
}

}  // namespace freshet::elasticsearch
