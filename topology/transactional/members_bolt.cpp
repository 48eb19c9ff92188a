#include <freshet/topology/transactional/members_bolt.hpp>

#include <algorithm>
#include <chrono>
#include <format>
#include <utility>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/log.hpp>
#include <freshet/topology/spelling.hpp>

namespace freshet::transactional {
namespace {

constexpr std::size_t most_watched = 1000;
constexpr std::chrono::seconds longest_hold{1};

/// The paths of the numbers in `object`, and in the objects directly within it.
std::vector<std::string> numbers_in(JsonView object) {
  std::vector<std::string> paths;
  if (object.type() != JsonView::Type::object) return paths;
  for (const auto& [name, value] : object.members()) {
    if (value.type() == JsonView::Type::number) paths.push_back(name);
    if (value.type() != JsonView::Type::object) continue;
    for (const auto& [inner_name, inner] : value.members()) {
      if (inner.type() == JsonView::Type::number) {
        paths.push_back(std::format("{}.{}", name, inner_name));
      }
    }
  }
  return paths;
}

}  // namespace

MembersBolt::MembersBolt(std::string field, Fields paths)
    : field_{std::move(field)}, paths_{std::move(paths)} {}

void MembersBolt::execute(const Tuple& input, Emitter& out) {
  const JsonView object = input[field_].as_json();
  values_.clear();
  for (const std::string& path : paths_) {
    const std::optional<JsonView> member = object.find(path);
    values_.push_back(member && !member->is_null() ? Value{*member} : Value{});
  }
  out.emit(values_);
  if (watched_ == 0 || !absent_.empty()) watch(object, out);
}

void MembersBolt::note_absent(JsonView first) {
  std::vector<std::string> others = numbers_in(first);
  std::erase_if(others, [&](const std::string& path) { return paths_.position(path).has_value(); });
  for (const std::string& path : paths_) {
    if (first.find(path)) continue;
    const auto nested = std::ranges::find_if(
        others, [&](const std::string& other) { return other.ends_with('.' + path); });
    absent_.push_back(
        {.path = path, .meant = nested != others.end() ? *nested : nearest_spelling(path, others)});
  }
}

void MembersBolt::watch(JsonView object, Emitter& out) {
  if (++watched_ == 1) note_absent(object);
  std::erase_if(absent_,
                [&](const Absent& absent) { return object.find(absent.path).has_value(); });
  for (Absent& absent : absent_) {
    if (absent.meant && !object.find(*absent.meant)) absent.meant.reset();
  }
  if (std::ranges::none_of(absent_,
                           [](const Absent& absent) { return absent.meant.has_value(); })) {
    first_.ack();
  } else if (watched_ == 1) {
    first_ = out.hold();
    context_->after(longest_hold, [this] { judge(); });
  }
  if (watched_ == most_watched) judge();
}

void MembersBolt::judge() {
  for (const Absent& absent : absent_) {
    if (!absent.meant) continue;
    throw ConfigError{std::format(
        "none of the first {} records has {:?}: did you mean {:?}? If it is only rare, set it to "
        "null where it is missing",
        watched_, absent.path, *absent.meant)};
  }
  for (const Absent& absent : std::exchange(absent_, {})) {
    log::warn("{}: none of the first {} records has {:?}, so it is null for them",
              context_->task().component, watched_, absent.path);
  }
}

}  // namespace freshet::transactional
