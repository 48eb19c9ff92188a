#include <freshet/operators/transform/html/entities.hpp>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdint>
#include <format>
#include <memory>

#include <gumbo.h>

namespace freshet::transform {
namespace {

constexpr std::size_t longest_name = 32;
constexpr std::size_t most_known = 16384;
constexpr std::uint32_t past_unicode = 0x110000;

const GumboNode& first_child(const GumboNode& element) {
  return *static_cast<const GumboNode*>(*element.v.element.children.data);
}

std::string decode(std::string_view reference) {
  // The dot keeps a space that is decoded from being taken for one before the body.
  const std::string html = std::format(".{}", reference);
  GumboOptions options = kGumboDefaultOptions;
  options.fragment_context = GUMBO_TAG_BODY;
  const auto destroy = [&](GumboOutput* done) { gumbo_destroy_output(&options, done); };
  const std::unique_ptr<GumboOutput, decltype(destroy)> output{
      gumbo_parse_with_options(&options, html.data(), html.size()), destroy};
  return std::string{first_child(*output->root).v.text.text}.substr(1);
}

}  // namespace

std::string_view Entities::take(std::string_view& html) {
  const char* end = nullptr;
  std::uint32_t code = past_unicode;  // stays so if the number is too large
  const bool numeric = html.starts_with("&#");
  if (numeric) {
    const bool hex = html.starts_with("&#x") || html.starts_with("&#X");
    const auto [stop, error] =
        std::from_chars(html.begin() + (hex ? 3 : 2), html.end(), code, hex ? 16 : 10);
    end = error == std::errc::invalid_argument ? html.begin() + 1 : stop;
  } else {
    end = std::ranges::find_if(html.substr(1, longest_name),
                               [](unsigned char c) { return c > 'z' || std::isalnum(c) == 0; });
  }
  const bool bare = end == html.begin() + 1;
  if (!bare && end != html.end() && *end == ';') ++end;
  std::string_view reference{html.begin(), end};
  html = {end, html.end()};
  if (bare) return reference;

  // Gumbo lets a long number overflow.
  std::string shortened;
  if (numeric) reference = shortened = std::format("&#{};", std::min(code, past_unicode));
  if (const auto found = known_.find(reference); found != known_.end()) return found->second;
  if (known_.size() == most_known) known_.clear();
  return known_.emplace(reference, decode(reference)).first->second;
}

}  // namespace freshet::transform
