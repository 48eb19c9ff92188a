#include <freshet/operators/feed/rivers/definition.hpp>

#include <algorithm>
#include <format>
#include <ranges>

#include <fnmatch.h>

#include <freshet/operators/elasticsearch/bulk/indices.hpp>
#include <freshet/operators/feed/feed_keys.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet {
namespace {

using Type = JsonView::Type;

/// A document must not be able to flood a server.
constexpr std::chrono::milliseconds least_every{100};

HttpOrigin origin_of(const RiverOrigin& allowed) { return Url::parse(allowed.url).origin; }

std::string text_of(JsonView value) {
  if (value.type() == Type::object || value.type() == Type::array) {
    throw ConfigError{std::format("it takes text, not {}", describe(value.type()))};
  }
  return value.type() == Type::string ? value.as_text() : std::string{value.text()};
}

void set_member(River& river, const std::string& name, JsonView value) {
  if (value.is_null() || name == "active" || name == "description") return;
  if (name == "url" || name == "index") {
    (name == "url" ? river.feed.url : river.index) = text_of(value);
    return;
  }
  const auto key = std::ranges::find(feed::keys(), name, &feed::Key::name);
  if (key == feed::keys().end()) {
    throw ConfigError{std::format("there is no such key: use url, index, active, description, {:s}",
                                  feed::keys() | std::views::transform(&feed::Key::name) |
                                      std::views::join_with(std::string_view{", "}))};
  }
  const bool is_list = key->is_list && value.type() == Type::array;
  for (bool first = true; const JsonView each : is_list ? value.elements() : std::vector{value}) {
    key->set(river.feed, text_of(each), std::exchange(first, false));
  }
}

bool is_active(JsonView document) {
  const JsonView active = document.find("active").value_or(JsonView{});
  if (active.is_null()) return true;
  if (active.type() != Type::boolean) throw ConfigError{"active takes true or false"};
  return active.as_bool();
}

/// Gives the feed the credentials of its own origin, and no other's.
void admit(FeedOptions& feed, const RiversOptions& options) {
  if (feed.url.empty()) throw ConfigError{"it has no url"};
  const HttpOrigin origin = Url::parse(feed.url).origin;
  const auto allowed = std::ranges::find(options.origins, origin, origin_of);
  if (allowed == options.origins.end()) {
    throw ConfigError{std::format("{} is not among the origins", origin.display())};
  }
  feed.auth = allowed->auth;
  feed.http = allowed->http;
  feed.origins =
      options.origins | std::views::transform(origin_of) | std::ranges::to<std::vector>();
}

}  // namespace

void RiversOptions::validate() const {
  if (const auto fault = elasticsearch::index_name_fault(definitions)) throw ConfigError{*fault};
  if (origins.empty()) throw ConfigError{"list the servers that rivers may read from in origins"};
  for (const RiverOrigin& allowed : origins) {
    const Url url = Url::parse(allowed.url);
    if (!allowed.url.contains("://") || url.path.size() > 1 || !url.query.empty() ||
        url.credentials) {
      throw ConfigError{"an origin is a scheme, a host and a port alone, as https://shop.example"};
    }
    if (std::ranges::count(origins, url.origin, origin_of) > 1) {
      throw ConfigError{std::format("the origin {} is listed twice", url.origin.display())};
    }
  }
  if (refresh.count() <= 0) throw ConfigError{"refresh must be at least 1ms"};
  if (concurrency == 0) throw ConfigError{"concurrency must be at least 1"};
}

void feed::check_river_index(const std::string& index, const RiversOptions& options) {
  if (index.empty()) throw ConfigError{"it has no index"};
  if (const auto fault = elasticsearch::index_name_fault(index)) throw ConfigError{*fault};
  if (index == options.definitions || std::ranges::contains(options.protected_indices, index)) {
    throw ConfigError{std::format("the index {:?} holds the rivers' own state", index)};
  }
  const auto matches = [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), index.c_str(), FNM_PERIOD) == 0;
  };
  if (index != options.default_index && std::ranges::none_of(options.indices, matches)) {
    throw ConfigError{std::format("{:?} is not among the indices", index)};
  }
}

std::optional<River> feed::read_river(const std::string& name, JsonView document,
                                      const RiversOptions& options) {
  if (document.type() != Type::object) throw ConfigError{"its index keeps no _source"};
  if (!is_active(document)) return std::nullopt;
  River river{.name = name, .index = options.default_index, .feed = options.defaults};
  river.feed.url.clear();
  river.feed.poll = options.once ? Poll::until_caught_up : Poll::one_round;
  for (const auto& [key, value] : document.members()) {
    try {
      set_member(river, key, value);
    } catch (const std::runtime_error& error) {
      throw ConfigError{std::format("{:.60?}: {}", key, error.what())};
    }
  }
  admit(river.feed, options);
  check_river_index(river.index, options);
  river.feed.validate();
  if (river.feed.every < least_every) {
    throw ConfigError{std::format("every must be at least {}", least_every)};
  }
  return river;
}

}  // namespace freshet
