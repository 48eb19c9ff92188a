#include <freshet/operators/sql/assembly/questions.hpp>

#include <algorithm>
#include <format>

#include <freshet/topology/json/json_text.hpp>

namespace freshet::sql {
namespace {

std::string_view scalar(JsonView part) {
  if (part.type() < JsonView::Type::array) return part.text();
  throw BadRecord{
      std::format("a key must be a string, a number or a boolean, not {}", describe(part.type()))};
}

}  // namespace

void Answers::set(std::size_t position, JsonView answer) {
  require_room(answer.text().size());
  places_.at(position) = {text_.size(), answer.text().size()};
  text_ += answer.text();
}

std::optional<JsonView> Answers::get(std::size_t position) const {
  const Place place = places_.at(position);
  if (place.size == 0) return std::nullopt;
  return JsonView::trusted(std::string_view{text_}.substr(place.offset, place.size));
}

void Answers::require_room(std::size_t bytes) const {
  if (text_.size() + bytes <= most_bytes_) return;
  throw BadRecord{std::format(
      "what was found for the record has more than {} bytes: select less, or raise answer_bytes",
      most_bytes_)};
}

void Questions::ask(std::span<const JsonView> parts) {
  const std::size_t first = asked_.size();
  const bool is_array = parts.size() == 1 && parts.front().type() == JsonView::Type::array;
  if (is_array) {
    for (json_text::Children element{parts.front().text()}; element.next();) {
      add(scalar(JsonView::trusted(element.value())));
    }
  } else if (parts.size() == 1) {
    add(scalar(parts.front()));
  } else if (std::ranges::any_of(parts, &JsonView::is_null)) {
    add("null");
  } else {
    composite_.clear();
    for (const JsonView part : parts)
      composite_.append(composite_.empty() ? "[" : ",").append(scalar(part));
    add(composite_ += ']');
  }
  askers_.push_back({first, asked_.size() - first, is_array});
}

void Questions::add(std::string_view key) {
  if (key == "null") return asked_.push_back(null_key);
  auto known = positions_.find(key);
  if (known == positions_.end()) {
    auto* const copy = static_cast<char*>(memory_.allocate(key.size(), 1));
    key = {copy, key.copy(copy, key.size())};
    known = positions_.emplace(key, keys_.size()).first;
    keys_.push_back(JsonView::trusted(key));
  }
  asked_.push_back(known->second);
}

std::span<const std::size_t> Questions::keys_of(std::size_t asker) const {
  return std::span{asked_}.subspan(askers_[asker].first, askers_[asker].count);
}

bool Questions::is_answered(std::size_t asker, const Answers& answers) const {
  return std::ranges::any_of(keys_of(asker),
                             [&](std::size_t key) { return key != null_key && answers.get(key); });
}

JsonView Questions::answer(std::size_t asker, const Answers& answers,
                           std::optional<JsonView> otherwise, std::string& room) const {
  const auto answer_to = [&](std::size_t key) {
    if (key == null_key) return otherwise.value_or(JsonView{});
    return answers.get(key).value_or(otherwise.value_or(keys_[key]));
  };
  if (!askers_[asker].is_array) return answer_to(keys_of(asker).front());
  room = '[';
  for (const std::size_t key : keys_of(asker)) {
    room.append(room.size() == 1 ? "" : ",").append(answer_to(key).text());
    if (room.size() > answers.most_bytes()) answers.require_room(room.size());
  }
  return JsonView::trusted(room += ']');
}

}  // namespace freshet::sql
