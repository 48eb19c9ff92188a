#include <freshet/operators/file/lines/lines.hpp>

#include <algorithm>
#include <format>

#include <freshet/operators/file/text.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/json/json_text.hpp>

namespace freshet::file {
namespace {

class LineSyntax final : public Syntax {
 public:
  std::size_t gap(std::string_view bytes) override {
    return std::min(bytes.find_first_not_of("\r\n"), bytes.size());
  }

  std::optional<End> find_end(const Text& text) override {
    std::optional<End> end = end_of_line(text);
    if (end) end->blank = !text.clipped && unpadded(text.bytes.substr(0, end->size)).empty();
    return end;
  }
};

class LineDocuments final : public Documents {
 public:
  Record make(const RawRecord& raw, Block& block) override {
    if (!is_utf8(raw.bytes)) {
      return {.kind = Record::Kind::broken,
              .text = raw.bytes,
              .note = "the line is not UTF-8: name the file's encoding with --encoding"};
    }
    document_ = R"({"message":)";
    json_text::append_quoted(document_, raw.bytes);
    return {.text = block.keep(document_ += '}')};
  }

 private:
  std::string document_;
};

}  // namespace

Format plain_lines(const FileOptions& options) {
  if (!options.id_field.empty()) {
    throw ConfigError{std::format(
        "plain lines have no field {:?} to take ids from: leave out --id-field", options.id_field)};
  }
  return {.syntax = std::make_unique<LineSyntax>(), .documents = std::make_unique<LineDocuments>()};
}

}  // namespace freshet::file
