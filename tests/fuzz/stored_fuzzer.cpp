// Stored state is refused in the way that its reader promises, or is written and read back as it
// is.

#include <array>

#include <freshet/operators/feed/cursor.hpp>
#include <freshet/operators/file/follow/trail.hpp>
#include <freshet/operators/file/resume/position.hpp>
#include <freshet/operators/kafka/turns.hpp>
#include <freshet/operators/schedule/timetable.hpp>
#include <freshet/operators/sql/sync/poll/position.hpp>
#include <freshet/topology/dead_letter.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/transactional/progress.hpp>
#include <freshet/topology/transactional/stamp.hpp>

#include "fuzzer.hpp"

namespace freshet::fuzz {
namespace {

using Text = std::string;

class OneState final : public CheckpointStore {
 public:
  explicit OneState(const Text& text) : state_{Json::try_parse(text).value_or(Json{})} {}

  std::optional<Json> load(const std::string& /*key*/) override { return state_; }
  void save(const std::string& /*key*/, JsonView state) override { state_ = Json{state}; }
  void erase(const std::string& /*key*/) override { state_ = {}; }
  [[nodiscard]] const Text& text() const { return state_.text(); }

 private:
  Json state_;
};

// Each of these reads a text and writes it anew.

Text checkpoint(const Text& text) {
  const auto store = std::make_shared<OneState>(text);
  Checkpoint checkpoint{store, "key", [] { return 0; }};
  checkpoint.finish();
  return store->text();
}

Text file_position(const Text& text) {
  file::Position position{FileOptions{}};
  const Json stored = Json::try_parse(text).value_or(Json{});
  position.restore_all(stored);
  position.restore({.real_path = "/data/orders.csv"}, stored);
  return position.to_text();
}

Text trail(const Text& text) {
  return file::Trail::from_text(text).value_or(file::Trail{.first_path = "none"}).to_text();
}

Text feed_position(const Text& text) {
  const Url url{.path = "/changes"};
  return feed::position_of(url, feed::cursor_in(url, text).value_or(""));
}

Text kafka_turns(const Text& text) {
  const auto store = std::make_shared<OneState>(text);
  kafka::Turns{store, "key"}.save();
  return store->text();
}

Text sql_position(const Text& text) { return sql::syncing::Position::restore(text).stored(); }

Text timetable(const Text& text) {
  using namespace std::chrono;
  static const Cron cron{"30 2 * * *", "Europe/Berlin"};
  const auto store = std::make_shared<OneState>(text);
  schedule::Timetable{cron, store, "key", sys_days{2027y / 1 / 1}}.finish();
  return store->text();
}

Text progress(const Text& text) {
  return transactional::Progress::from_json(Json::parse(text)).to_json().text();
}

Text stamp(const Text& text) {
  const Transaction batch{
      .stream = "s", .txid = 2, .attempt = 9, .first_record = 5, .end_record = 8};
  const MapState::Entry entry{.document = Json::parse(text)};
  const Json base = transactional::standing_of(entry, batch, "key").base;
  return transactional::stamped(Json::parse("{}"), base, batch).text();
}

Text dead_letter(const Text& text) { return DeadLetter::from_json(text).to_json(); }

struct Format {
  Text (*rewrite)(const Text&);
  bool throws_bad_record = false;
};

}  // namespace

void test(std::string_view input) {
  constexpr auto formats = std::to_array<Format>({
      {checkpoint},
      {file_position},
      {trail},
      {feed_position},
      {kafka_turns},
      {sql_position},
      {timetable},
      {.rewrite = progress, .throws_bad_record = true},
      {.rewrite = stamp, .throws_bad_record = true},
      {.rewrite = dead_letter, .throws_bad_record = true},
  });
  const Format format = formats.at(choose(input, formats.size()));

  const DeadLetter letter{.reason = Text{input}, .original = Text{input}};
  require(DeadLetter::from_json(letter.to_json()).original == input, "a letter keeps any record");

  Text written;
  try {
    written = format.rewrite(Text{input});
  } catch (const FatalError&) {
    return;
  } catch (const BadRecord&) {
    if (format.throws_bad_record) return;
    throw;
  }
  require(format.rewrite(written) == written, "what is written is read back");
}

}  // namespace freshet::fuzz
