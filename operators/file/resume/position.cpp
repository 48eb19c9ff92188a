#include <freshet/operators/file/resume/position.hpp>

#include <format>
#include <utility>

#include <freshet/operators/file/splitter.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/json/json_text.hpp>

namespace freshet::file {
namespace {
std::string name_of(const InputFile& first) { return digest_of(first.real_path.native()).hex(); }

/// Empty for what is missing or damaged, which then matches no job and is no mark.
std::string text_in(std::optional<JsonView> value) {
  if (!value || value->type() != JsonView::Type::string) return {};
  return json_text::unquoted(value->text()).value_or("");
}
}  // namespace

std::string job_of(const FileOptions& options) {
  std::string job =
      std::format("\n{}\n{}\n{}\n{}\n{}", options.id_field, options.locale, options.date_format,
                  options.max_record_bytes, int{options.delimiter.value_or(0)});
  for (const auto& [name, type] : options.types)
    job += std::format("\n{}:{}", name, int{std::to_underlying(type)});
  return digest_of(job).hex();
}

ConfigError changed_options_error() {
  return ConfigError{
      "the options for reading have changed, so counted records could not be told from new "
      "ones: change them back, or delete the stream's state to start from the beginning"};
}

void Position::restore(const InputFile& first, JsonView stored) {
  if (text_in(stored.find("job")) != job_) return;
  if (const auto mark = Mark::from_text(text_in(stored.find(name_of(first))))) set(first, *mark);
}

bool Position::restore_all(JsonView stored) {
  if (text_in(stored.find("job")) != job_) return false;
  for (json_text::Children member{stored.text()}; member.next();) {
    const std::string name = text_in(JsonView::trusted(member.quoted_name()));
    const auto mark = Mark::from_text(text_in(JsonView::trusted(member.value())));
    if (mark && name != "job") marks_[name] = *mark;
  }
  return true;
}

std::optional<Mark> Position::find(const InputFile& first) const {
  const auto found = marks_.find(name_of(first));
  return found == marks_.end() ? std::nullopt : std::optional{found->second};
}

void Position::set(const InputFile& first, const Mark& mark) { marks_[name_of(first)] = mark; }

void Position::erase(const InputFile& first) { marks_.erase(name_of(first)); }

std::string Position::to_text() const {
  JsonObject position;
  position.add("job", job_);
  for (const auto& [name, mark] : marks_) position.add(name, mark.to_text());
  return position.text();
}

}  // namespace freshet::file
