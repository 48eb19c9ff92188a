#include <freshet/operators/elasticsearch/query/sourced_reply.hpp>

#include <utility>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_text.hpp>

namespace freshet::elasticsearch {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

[[noreturn]] void throw_cut_short() { throw BadRecord{"it ends inside a value"}; }

std::size_t past_string(std::string_view text, std::size_t quote) {
  for (std::size_t at = quote + 1; at < text.size(); ++at) {
    if (text[at] == '"') return at + 1;
    if (text[at] == '\\') ++at;
  }
  throw_cut_short();
}

std::size_t past_comment(std::string_view text, std::size_t slash) {
  const bool block = text.substr(slash).starts_with("/*");
  const std::size_t end = block ? text.find("*/", slash + 2) : text.find_first_of("\r\n", slash);
  if (end == std::string_view::npos) throw_cut_short();
  return end + (block ? 2 : 1);
}

/// Skips what the server allows around a document.
std::size_t past_padding(std::string_view text, std::size_t at) {
  while (at < text.size()) {
    if (json_text::is_space(text[at])) {
      ++at;
    } else if (text[at] == '/') {
      at = past_comment(text, at);
    } else if (text.substr(at).starts_with(byte_order_mark)) {
      at += byte_order_mark.size();
    } else {
      break;
    }
  }
  return at;
}

}  // namespace

JsonView SourcedReply::parse(std::string_view body) {
  envelope_.clear();
  sources_.clear();
  rewritten_.clear();
  std::size_t copied = 0;
  for (std::size_t at = body.find('"'); at != std::string_view::npos; at = body.find('"', at)) {
    const bool names_source = body.substr(at).starts_with(R"("_source":)");
    at = past_string(body, at);
    if (!names_source) continue;
    const std::size_t start = past_padding(body, at + 1);
    if (!body.substr(start).starts_with('{')) continue;
    envelope_ += body.substr(copied, at + 1 - copied);
    envelope_ += std::to_string(sources_.size());
    copied = at = past_padding(body, cut_source(body, start));
  }
  envelope_ += body.substr(copied);
  const auto checked = envelope_checker_.check(envelope_);
  if (!checked) throw BadRecord{checked.error()};
  return checked->json;
}

/// Keeps the object at `start`, less its comments, and gives its end.
std::size_t SourcedReply::cut_source(std::string_view body, std::size_t start) {
  std::string before_comments;
  std::size_t at = start + 1;
  for (int depth = 1; depth > 0;) {
    if (at >= body.size()) throw_cut_short();
    const char letter = body[at];
    if (letter == '"') {
      at = past_string(body, at);
    } else if (letter == '/') {
      before_comments += body.substr(start, at - start);
      start = at = past_comment(body, at);
    } else {
      depth += static_cast<int>(letter == '{') - static_cast<int>(letter == '}');
      ++at;
    }
  }
  const std::string_view rest = body.substr(start, at - start);
  if (before_comments.empty()) {
    sources_.push_back(rest);
  } else {
    sources_.emplace_back(rewritten_.emplace_back(std::move(before_comments += rest)));
  }
  return at;
}

std::expected<JsonView, std::string> SourcedReply::source(JsonView number) {
  const auto position = static_cast<std::size_t>(number.as_integer());
  if (position >= sources_.size()) throw BadRecord{"a source is not an object"};
  const std::string_view text = sources_[position];
  const auto checked = source_checker_.check(text);
  if (!checked) return std::unexpected{checked.error()};
  if (checked->json.text().data() == text.data()) return checked->json;
  return JsonView::trusted(rewritten_.emplace_back(checked->json.text()));
}

}  // namespace freshet::elasticsearch
