#include <freshet/runtime/status/journal.hpp>

#include <utility>

#include <freshet/runtime/status/shown_text.hpp>

namespace freshet::runtime {

void Journal::add_error(log::Level level, std::string_view message) {
  const std::scoped_lock lock{mutex_};
  if (errors_.size() < capacity)
    errors_.push_back({.level = level, .message = shown_text(message)});
}

void Journal::add_letter(const DeadLetter& letter) {
  const std::scoped_lock lock{mutex_};
  if (letters_.size() == capacity) return;
  letters_.push_back({.message = shown_text(letter.reason),
                      .component = log::printable(letter.component),
                      .place = shown_text(letter.place),
                      .original = shown_text(letter.original)});
}

bool Journal::has_room_for_letter() const {
  const std::scoped_lock lock{mutex_};
  return letters_.size() < capacity;
}

std::vector<Journal::Entry> Journal::take_errors() {
  const std::scoped_lock lock{mutex_};
  return std::exchange(errors_, {});
}

std::vector<Journal::Entry> Journal::take_letters() {
  const std::scoped_lock lock{mutex_};
  return std::exchange(letters_, {});
}

}  // namespace freshet::runtime
