#pragma once

#include <algorithm>
#include <concepts>
#include <stdexcept>
#include <string>
#include <string_view>

#include <freshet/tests/support/eventually.hpp>
#include <freshet/tests/support/http.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json.hpp>

namespace freshet::testing {

inline HttpResponse get(std::string_view url, std::string path, HttpHeaders headers = {}) {
  return http_call(url, {.target = std::move(path), .headers = std::move(headers)});
}

/// Polls `/api/status` until `holds`, for which a missing member counts as false. Throws at the
/// deadline, quoting the last status.
Json await_status(std::string_view url, std::predicate<JsonView> auto holds) {
  Json status;
  const bool held = eventually([&] {
    status = Json::parse(get(url, "/api/status").body);
    try {
      return holds(status.view());
    } catch (const BadRecord&) {
      return false;
    }
  });
  if (!held) throw std::runtime_error{"the status stayed at " + status.text()};
  return status;
}

inline Json await_state(std::string_view url, std::string_view state) {
  return await_status(url, [&](JsonView status) { return status["state"].as_text() == state; });
}

inline JsonView component_in(JsonView status, std::string_view name) {
  for (const JsonView component : status["job.components"].elements()) {
    if (component["name"].as_text() == name) return component;
  }
  throw BadRecord{"there is no such component"};
}

}  // namespace freshet::testing
