#include <freshet/operators/elasticsearch/bulk/indices.hpp>

#include <algorithm>
#include <format>
#include <mutex>
#include <utility>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::elasticsearch {
namespace {

constexpr std::size_t longest_name = 255;

std::string_view broken_rule(std::string_view name) {
  if (name.empty() || name == "." || name == "..") return "it must not be empty, . or ..";
  if (name.size() > longest_name) return "it must not be longer than 255 bytes";
  if (name.starts_with('<')) {
    return "date math would send a replay to another index, so compute the name from the record";
  }
  if (name.find_first_of("_-+") == 0) return "it must not start with _, - or +";
  if (name.find_first_of(R"( "*\<>,/?:#|)") != std::string_view::npos) {
    return R"(it must not hold a space or any of "*\<>,/?:#|)";
  }
  if (std::ranges::any_of(name, [](char letter) { return letter >= 'A' && letter <= 'Z'; })) {
    return "it must be lower case";
  }
  return is_utf8(name) ? "" : "it must be UTF-8";
}

}  // namespace

std::optional<std::string> index_name_fault(std::string_view name) {
  const std::string_view rule = broken_rule(name);
  if (rule.empty()) return std::nullopt;
  return std::format(R"("{}" cannot be an index name: {})",
                     log::printable(name.substr(0, longest_name)), rule);
}

struct Indices::Types {
  std::mutex mutex;
  std::map<std::string, std::string> by_index;
};

Indices::Indices(const std::string& scope) {
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<Types>> scopes;
  const std::scoped_lock lock{mutex};
  std::erase_if(scopes, [](const auto& entry) { return entry.second.expired(); });
  types_ = scopes[scope].lock();
  if (!types_) scopes[scope] = types_ = std::make_shared<Types>();
}

Index& Indices::find_or_add(std::string_view name) {
  if (const auto found = indices_.find(name); found != indices_.end()) return found->second;
  if (const auto fault = index_name_fault(name)) throw BadRecord{*fault};
  Index index{.name = std::string{name}, .seed = Value{name}.hash()};
  append_json(index.json_name, name);
  return indices_.emplace(name, std::move(index)).first->second;
}

void Indices::set_type(Index& index, std::string_view type) {
  const std::scoped_lock lock{types_->mutex};
  const std::string& first = types_->by_index.try_emplace(index.name, type).first->second;
  if (first != type) {
    throw ConfigError{std::format(
        R"(index "{}" is given the types "{}" and "{}", whose documents would overwrite each )"
        "other: put the type in the index name, or put it in the id and leave the type out",
        index.name, log::printable(first), log::printable(type))};
  }
  index.type = type;
}

std::vector<std::string> Indices::written() const {
  std::vector<std::string> names;
  for (const auto& [name, index] : indices_) {
    if (index.written) names.push_back(name);
  }
  return names;
}

}  // namespace freshet::elasticsearch
