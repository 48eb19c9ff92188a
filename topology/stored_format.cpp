#include <freshet/topology/stored_format.hpp>

#include <charconv>
#include <format>

#include <freshet/topology/errors.hpp>

namespace freshet {

void require_known_format(JsonView stored, std::string_view subject) {
  const std::optional<JsonView> version = stored.find("version");
  if (!version) return;
  const std::string_view text = version->text();
  std::int64_t number = 0;
  const bool is_whole = std::from_chars(text.begin(), text.end(), number).ptr == text.end();
  if (is_whole && number >= 1 && number <= stored_format) return;
  throw FatalError{
      std::format("{} has format {:.20}, but this release reads only up to {}: upgrade Freshet",
                  subject, text, stored_format)};
}

void throw_damaged(std::string_view subject, std::string_view fault) {
  throw FatalError{std::format("{} is damaged ({}): delete it to start again", subject, fault)};
}

}  // namespace freshet
