#include <freshet/topology/json/json_checker.hpp>

#include <algorithm>
#include <cctype>
#include <format>
#include <new>
#include <span>

#include <simdjson.h>

#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/json/json_grammar.hpp>
#include <freshet/topology/json/json_text.hpp>
#include <freshet/topology/log.hpp>

namespace freshet {
namespace {

/// Memory for texts up to this size is kept from one call to the next.
constexpr std::size_t kept_capacity = std::size_t{1} << 20U;
constexpr std::size_t huge_text = std::size_t{16} << 20U;
constexpr std::size_t npos = std::string_view::npos;

std::string excerpt(std::string_view text, std::size_t offset) {
  return std::format("`{}` at byte {}", log::printable(text.substr(offset, 20)), offset + 1);
}

std::string explain(simdjson::error_code error) {
  switch (error) {
    case simdjson::EMPTY:
      return "invalid JSON: it is empty";
    case simdjson::UTF8_ERROR:
      return "invalid JSON: it holds bytes that are not UTF-8";
    case simdjson::UNCLOSED_STRING:
      return "invalid JSON: a string has no closing quote";
    case simdjson::UNESCAPED_CHARS:
      return "invalid JSON: a string holds a raw line break, tab or other control character";
    default:
      return std::format("invalid JSON: {}", simdjson::error_message(error));
  }
}

std::string explain_depth() {
  return std::format("the JSON is nested more than {} levels deep", max_json_depth);
}

/// Needs no memory, where tokens take four times that of a text of brackets.
bool nests_too_deep(std::string_view text) {
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') {
      for (++at; at < text.size() && text[at] != '"';) at += text[at] == '\\' ? 2U : 1U;
    } else if (letter == '{' || letter == '[') {
      if (++depth > max_json_depth) return true;
    } else if ((letter == '}' || letter == ']') && depth > 0) {
      --depth;
    }
  }
  return false;
}

std::string explain(const JsonGrammar& grammar, std::string_view text) {
  if (grammar.too_deep()) return explain_depth();
  if (text.starts_with("\xef\xbb\xbf")) return "invalid JSON: it starts with a byte-order mark";
  return std::format("invalid JSON: expected {}, but found {}", grammar.expected(),
                     grammar.offset() == text.size() ? "the end" : excerpt(text, grammar.offset()));
}

/// For text whose grammar is right, so that every backslash is inside a string.
std::size_t find_bad_escape(std::string_view text) {
  const auto is_hex = [](unsigned char c) { return std::isxdigit(c) != 0; };
  for (std::size_t at = text.find('\\'); at != npos; at = text.find('\\', at + 2)) {
    const char letter = text[at + 1];
    const bool valid = letter == 'u' ? std::ranges::count_if(text.substr(at + 2, 4), is_hex) == 4
                                     : std::string_view{"\"\\/bfnrt"}.contains(letter);
    if (!valid) return at;
  }
  return npos;
}

JsonView on_one_line(std::string_view text, std::string& buffer) {
  buffer.resize_and_overwrite(text.size() + simdjson::SIMDJSON_PADDING, [&](char* out, auto) {
    std::size_t size = 0;
    // It fails only on an unclosed string, which checked text does not have.
    [[maybe_unused]] const auto error = simdjson::minify(text.begin(), text.size(), out, size);
    return size;
  });
  return JsonView::trusted(buffer);
}

}  // namespace

/// simdjson's first stage: it checks the UTF-8 and the strings, and finds where each token starts.
/// The second stage is left out, as it would convert every value and refuse large numbers.
class JsonChecker::Tokenizer {
 public:
  std::expected<std::span<const std::uint32_t>, simdjson::error_code> tokens(
      std::string_view text) {
    if (text.empty()) return std::unexpected{simdjson::EMPTY};
    if (!parser_ || parser_->capacity() < text.size()) {
      const auto error = simdjson::get_active_implementation()->create_dom_parser_implementation(
          text.size() + (text.size() / 2), 1, parser_);
      if (error != simdjson::SUCCESS) {
        parser_.reset();
        throw std::bad_alloc{};
      }
    }
    // The first stage needs no padding, except that its portable kernel reads one byte past a
    // character that the end cuts off. Such text is invalid anyway, so a copy costs nothing.
    std::string terminated;
    if (static_cast<unsigned char>(text.back()) > 0x7f) text = terminated = text;
    const auto* const bytes = reinterpret_cast<const std::uint8_t*>(text.data());
    const auto error = parser_->stage1(bytes, text.size(), simdjson::stage1_mode::regular);
    if (error != simdjson::SUCCESS) return std::unexpected{error};
    return std::span{parser_->structural_indexes.get(), parser_->n_structural_indexes};
  }

  void release() { parser_.reset(); }

 private:
  std::unique_ptr<simdjson::internal::dom_parser_implementation> parser_;
};

JsonChecker::JsonChecker() : tokenizer_{std::make_unique<Tokenizer>()} {}
JsonChecker::JsonChecker(JsonChecker&&) noexcept = default;
JsonChecker& JsonChecker::operator=(JsonChecker&&) noexcept = default;
JsonChecker::~JsonChecker() = default;

std::expected<CheckedJson, std::string> JsonChecker::check(std::string_view text,
                                                           std::string_view member) {
  if (one_line_.capacity() > kept_capacity) std::string{}.swap(one_line_);
  text = json_text::trimmed(text);
  if (text.size() > huge_text && nests_too_deep(text)) return std::unexpected{explain_depth()};

  const auto picked =
      tokenizer_->tokens(text)
          .transform_error([](simdjson::error_code error) { return explain(error); })
          .and_then([&](auto tokens) -> std::expected<std::string_view, std::string> {
            JsonGrammar grammar{text, tokens, member};
            if (!grammar.accepts()) return std::unexpected{explain(grammar, text)};
            return grammar.member();
          });
  if (text.size() > kept_capacity) tokenizer_->release();
  if (!picked) return std::unexpected{picked.error()};

  const bool has_escapes = text.contains('\\');
  if (const std::size_t at = has_escapes ? find_bad_escape(text) : npos; at != npos) {
    return std::unexpected{std::format("invalid JSON: unknown escape {}", excerpt(text, at))};
  }

  const bool has_breaks = text.contains('\n') || text.contains('\r');
  CheckedJson checked{.json = has_breaks ? on_one_line(text, one_line_) : JsonView::trusted(text)};
  // The grammar compares names as they are spelled, so an escape may have hidden an earlier one.
  if (!picked->empty() && !has_breaks &&
      !(has_escapes && std::string_view{text.begin(), picked->begin()}.contains('\\'))) {
    checked.member = JsonView::trusted(*picked);
  } else if (!member.empty()) {
    checked.member = checked.json.find(member);
  }
  return checked;
}

bool is_utf8(std::string_view bytes) { return simdjson::validate_utf8(bytes); }

}  // namespace freshet
