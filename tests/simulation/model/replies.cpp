#include <freshet/tests/simulation/model/replies.hpp>

#include <freshet/topology/json/json_builder.hpp>

namespace freshet::testing {

std::string item::error(int status, std::string_view type, std::string_view reason) {
  return JsonObject{}
      .add("status", status)
      .add("error", JsonObject{}.add("type", type).add("reason", reason))
      .text();
}

EsResult refusal(int status, std::string_view type, std::string_view reason) {
  return freshet::HttpResponse{.status = status, .body = item::error(status, type, reason)};
}

EsResult no_reply() {
  return std::unexpected{HttpError{HttpError::Kind::timeout, "no reply in time", true}};
}

EsResult unreachable() {
  return std::unexpected{HttpError{HttpError::Kind::unreachable, "connection refused", false}};
}

}  // namespace freshet::testing
