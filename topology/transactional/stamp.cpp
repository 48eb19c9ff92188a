#include <freshet/topology/transactional/stamp.hpp>

#include <format>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/log.hpp>
#include <freshet/topology/stored_format.hpp>

namespace freshet::transactional {

std::string succeeding(std::string_view stream, std::uint64_t attempt) {
  return std::format(" after {}/{}", stream.substr(0, stream.find(' ')), attempt);
}

Standing standing_of(const std::optional<MapState::Entry>& stored, const Transaction& transaction,
                     std::string_view key) {
  if (!stored) return {};
  const JsonView stamp = stored->document.find(stamp_member).value_or(JsonView{});
  require_known_format(stamp, "a document of the state");
  const std::optional<JsonView> stream = stamp.find("stream");
  const auto number = [&](std::string_view name) {
    return static_cast<std::uint64_t>(stamp[name].as_integer());
  };
  if (!stream || stream->as_text() != transaction.stream) {
    if (stream && transaction.stream.ends_with(succeeding(stream->as_text(), number("attempt")))) {
      return {};
    }
    throw FatalError{std::format(
        R"(the document of key "{}" was not written by this stream, or the stream's progress has )"
        "been lost since, so records might be counted twice: use another state, or delete this one",
        log::printable(key))};
  }
  const std::uint64_t attempt = number("attempt");
  const std::uint64_t end = number("end");
  if (attempt <= transaction.attempt) {
    // Record numbers decide, not txids: progress that is restored from a backup cuts other batches.
    if (end <= transaction.first_record) return {.base = without_stamp(stored->document)};
    // An earlier attempt may have made other dead letters, so its result is worked out again.
    if (end == transaction.end_record && number("first") == transaction.first_record) {
      return {.base = Json::parse(stamp["before"].as_text()),
              .touched = true,
              .done = attempt == transaction.attempt};
    }
  }
  throw FatalError{std::format(
      R"(key "{}" is ahead of transaction {}: another process has taken over the stream, or else )"
      "its progress is older than its state, which must then be deleted",
      log::printable(key), transaction.txid)};
}

Json stamped(JsonView document, JsonView base, const Transaction& transaction) {
  JsonObject stamp;
  stamp.add("version", stored_format)
      .add("stream", transaction.stream)
      .add("txid", transaction.txid);
  stamp.add("attempt", transaction.attempt);
  stamp.add("first", transaction.first_record).add("end", transaction.end_record);
  stamp.add("before", base.text());  // as text, so that it needs no mapping of its own
  return Json{JsonObject{document}.add(stamp_member, stamp)};
}

Json without_stamp(JsonView document) { return Json{JsonObject{document}.remove(stamp_member)}; }

}  // namespace freshet::transactional
