#include <freshet/operators/file/json/json_documents.hpp>

#include <format>

#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/json/json_checker.hpp>
#include <freshet/topology/json/json_text.hpp>

namespace freshet::file {
namespace {

class JsonDocuments final : public Documents {
 public:
  explicit JsonDocuments(std::string id_field) : id_field_{std::move(id_field)} {}

  Record make(const RawRecord& raw, Block& block) override {
    std::string_view text = raw.bytes;
    // Files that were joined with `cat` keep their byte-order marks.
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    const auto broken = [&](std::string_view reason) {
      return Record{.kind = Record::Kind::broken, .text = text, .note = block.keep(reason)};
    };

    const auto checked = checker_.check(text, id_field_);
    if (!checked && raw.runs_on && text.find('{', 1) != std::string_view::npos) {
      return broken(std::format(
          "{}; a brace or a quote is missing, so these {} bytes may hold later elements of the "
          "array too, which were not loaded: repair the file and load it again",
          checked.error(), text.size()));
    }
    if (!checked) {
      return broken(is_utf8(text) ? checked.error()
                                  : checked.error() + "; name the file's encoding with --encoding");
    }
    if (!checked->is_object()) {
      return broken(std::format("a document must be a JSON object, but this is {}",
                                describe(checked->json.type())));
    }
    const bool in_place = checked->json.text().begin() == json_text::trimmed(text).begin();
    const auto lasting = [&](std::string_view part) { return in_place ? part : block.keep(part); };
    Record record{.text = lasting(checked->json.text())};
    if (id_field_.empty()) return record;
    if (!checked->member) {
      record.kind = Record::Kind::without_id;
      record.note = block.keep(std::format("the id field \"{}\" is missing", id_field_));
      return record;
    }

    block.has_id_field = true;
    const auto id = id_text(JsonView::trusted(lasting(checked->member->text())), block);
    if (!id) return broken(std::format("the id field \"{}\" is {}", id_field_, id.error()));
    record.note = *id;
    return record;
  }

 private:
  std::string id_field_;
  JsonChecker checker_;
};

}  // namespace

std::expected<std::string_view, std::string> id_text(JsonView id, Block& block) {
  if (id.type() == JsonView::Type::number) return id.text();
  if (id.type() != JsonView::Type::string) {
    return std::unexpected{std::format("{}, not a string or a number", describe(id.type()))};
  }
  const std::string_view content = id.text().substr(1, id.text().size() - 2);
  if (content.empty()) return std::unexpected{"empty"};
  if (!content.contains('\\')) return content;
  if (const auto unescaped = json_text::unquoted(id.text())) return block.keep(*unescaped);
  return std::unexpected{"not text: it holds half of a surrogate pair"};
}

std::unique_ptr<Documents> json_documents(std::string id_field) {
  return std::make_unique<JsonDocuments>(std::move(id_field));
}

}  // namespace freshet::file
