#include <freshet/operators/elasticsearch/rebuild/alias_state.hpp>

#include <algorithm>
#include <chrono>
#include <format>
#include <utility>

#include <freshet/operators/elasticsearch/bulk/indices.hpp>
#include <freshet/operators/elasticsearch/client/reply_json.hpp>
#include <freshet/topology/origin.hpp>

namespace freshet::elasticsearch {
namespace {

constexpr std::string_view private_mark = ".freshet-";
/// What follows the alias in the name of an index, with `x` for each digit. With dashes,
/// an index of `logs` would match Elasticsearch's template for data streams, `logs-*-*`.
constexpr std::string_view stamp_shape = "_xxxxxxxx_xxxxxx_xxxx";

bool is_stamp(std::string_view text) {
  return std::ranges::equal(text, stamp_shape, [](char letter, char shape) {
    return shape == 'x' ? std::string_view{"0123456789abcdef"}.contains(letter) : letter == shape;
  });
}

std::map<std::string, Aliases> aliases_in(JsonView reply) {
  std::map<std::string, Aliases> indices;
  for (const auto& [index, entry] : reply.members()) {
    const auto aliases = find_typed(entry, "aliases", JsonView::Type::object);
    if (!aliases) continue;
    Aliases& known = indices[index];
    for (const auto& [alias, properties] : aliases->members()) known.emplace(alias, properties);
  }
  return indices;
}

}  // namespace

AliasActions& AliasActions::add(std::string_view index, std::string_view alias,
                                JsonView properties) {
  JsonObject action = properties.is_null() ? JsonObject{} : JsonObject{properties};
  actions_.add(JsonObject{}.add("add", action.set("index", index).set("alias", alias)));
  return *this;
}

AliasActions& AliasActions::remove(std::string_view index, std::string_view alias, bool guarded) {
  JsonObject action;
  action.add("index", index).add("alias", alias);
  if (guarded) action.add("must_exist", true);
  actions_.add(JsonObject{}.add("remove", action));
  return *this;
}

AliasActions& AliasActions::remove_index(std::string_view index) {
  actions_.add(JsonObject{}.add("remove_index", JsonObject{}.add("index", index)));
  return *this;
}

Admin::Reply AliasActions::apply(const Admin& admin) const {
  return admin.call({.method = HttpMethod::post,
                     .path = "/_aliases",
                     .body = JsonObject{}.add("actions", actions_).text()},
                    {400, 404, 500});
}

AliasState::AliasState(const Admin& admin, std::string alias) : alias_{std::move(alias)} {
  const Admin::Reply reply =
      admin.call({.path = std::format("/{0},{0}{1}*,{0}_*{2}/_alias?ignore_unavailable=true",
                                      percent_encode(alias_), private_mark, write_alias_suffix)},
                 {400, 403, 404});
  readable_ = reply.ok() || reply.status == 404;
  if (reply.ok()) indices_ = aliases_in(reply.body);
}

std::string AliasState::new_index_name(std::string_view alias) {
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  return std::format("{}_{:%Y%m%d_%H%M%S}_{:04x}", alias, now, RecordKey::random().low & 0xffffU);
}

std::string AliasState::write_alias(std::string_view index) {
  return std::string{index}.append(write_alias_suffix);
}

std::string AliasState::pending_alias(std::string_view alias) {
  return std::string{alias}.append(private_mark) + "pending";
}

std::string AliasState::previous_alias(std::string_view alias) {
  return std::string{alias}.append(private_mark) + "previous";
}

bool AliasState::is_private(std::string_view alias) { return alias.contains(private_mark); }

std::vector<std::string> AliasState::live() const {
  return indices_.contains(alias_) ? std::vector{alias_} : holders_of(alias_);
}

std::vector<std::string> AliasState::holders_of(std::string_view alias) const {
  std::vector<std::string> holders;
  for (const auto& [index, aliases] : indices_) {
    if (aliases.contains(alias)) holders.push_back(index);
  }
  return holders;
}

const Aliases& AliasState::aliases_of(const std::string& index) const { return indices_.at(index); }

std::vector<std::string> AliasState::own_indices() const {
  std::vector<std::string> own;
  for (const auto& [index, aliases] : indices_) {
    if (is_own(index)) own.push_back(index);
  }
  return own;
}

bool AliasState::is_own(const std::string& index) const {
  return index.starts_with(alias_) && is_stamp(std::string_view{index}.substr(alias_.size())) &&
         aliases_of(index).contains(write_alias(index));
}

bool AliasState::is_shared(const std::string& index) const {
  const auto used = aliases_of(index).find(alias_);
  if (used == aliases_of(index).end()) return false;
  return used->second.find("index_routing") || (used->second.find("filter") && !is_own(index));
}

EsGeneration AliasState::generation(const std::string& index) const {
  if (is_shared(index) || !aliases_of(index).contains(write_alias(index))) return by_name();
  return {.identity = is_own(index) ? index : alias_, .write_to = write_alias(index)};
}

}  // namespace freshet::elasticsearch
