#include <freshet/topology/dead_letter.hpp>

#include <charconv>
#include <cstdint>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/log.hpp>
#include <freshet/topology/stored_format.hpp>

namespace freshet {
namespace {

std::string readable(const std::string& text) {
  return is_utf8(text) ? text : log::printable(text);
}

RecordKey parse_key(std::string_view hex) {
  constexpr std::size_t digits = 16;
  const auto parse = [&](std::size_t start, std::uint64_t& half) {
    const char* const end = &hex[start] + digits;
    return std::from_chars(&hex[start], end, half, 16).ptr == end;
  };
  RecordKey key;
  if (hex.size() != 2 * digits || !parse(0, key.high) || !parse(digits, key.low)) {
    throw BadRecord{"a dead letter's key must be 32 hexadecimal digits"};
  }
  return key;
}

}  // namespace

void DeadLetter::set_original(std::string_view record, bool oversized) {
  truncated = oversized;
  if (oversized && record.size() > truncated_size) {
    // Cut between characters, so that text stays readable.
    std::size_t size = truncated_size;
    while (size > truncated_size - 3 &&
           (static_cast<unsigned char>(record[size]) & 0xc0U) == 0x80) {
      --size;
    }
    record = record.substr(0, size);
  }
  original = record;
}

std::string DeadLetter::to_json() const {
  JsonObject letter;
  letter.add("version", stored_format);
  if (key) letter.add("key", key.hex());
  letter.add("source", readable(source));
  if (!place.empty()) letter.add("place", readable(place));
  letter.add("component", readable(component)).add("reason", readable(reason));
  // The original may be huge, so it is copied just once.
  std::string line;
  line.reserve(letter.text().size() + retry.text().size() + (2 * original.size()) + 64);
  line.append(letter.text()).pop_back();
  const bool is_text = is_utf8(original);
  line += is_text ? R"(,"original":)" : R"(,"original_base64":)";
  append_json(line, is_text ? Value{original} : Value{Bytes{original}});
  if (truncated) line += R"(,"truncated":true)";
  if (!retry.view().is_null()) line.append(R"(,"retry":)").append(retry.text());
  line += '}';
  return line;
}

DeadLetter DeadLetter::from_json(std::string_view line) {
  const Json json = Json::parse(line);
  require_known_format(json, "a dead letter");
  DeadLetter letter{.source = json["source"].as_text(),
                    .component = json["component"].as_text(),
                    .reason = json["reason"].as_text()};
  if (const auto key = json.find("key")) letter.key = parse_key(key->as_text());
  if (const auto place = json.find("place")) letter.place = place->as_text();
  if (const auto original = json.find("original")) {
    // Someone who repairs a letter may well write the document itself in place of a string.
    letter.original = original->type() == JsonView::Type::string ? original->as_text()
                                                                 : std::string{original->text()};
  } else {
    letter.original = from_base64(json["original_base64"].as_text());
  }
  if (const auto truncated = json.find("truncated")) letter.truncated = truncated->as_bool();
  if (const auto retry = json.find("retry")) letter.retry = Json{*retry};
  return letter;
}

}  // namespace freshet
