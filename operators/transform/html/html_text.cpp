#include <freshet/operators/transform/html/html_text.hpp>

#include <algorithm>
#include <array>
#include <utility>

#include <gumbo.h>

namespace freshet::transform {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::string_view spaces = " \t\n\f\r";
constexpr std::string_view name_ends = " \t\n\f\r/>";

enum class Role : std::uint8_t {
  in_line,
  cell,
  block,
  hidden,  ///< Its content is no markup, and is not shown.
  plain,   ///< Its content is no markup, and is shown.
};

constexpr auto roles = [] {
  std::array<Role, GUMBO_TAG_LAST> table{};
  for (const GumboTag tag : {GUMBO_TAG_BUTTON, GUMBO_TAG_IMG, GUMBO_TAG_INPUT, GUMBO_TAG_RT,
                             GUMBO_TAG_SELECT, GUMBO_TAG_TD, GUMBO_TAG_TH}) {
    table[tag] = Role::cell;
  }
  for (const GumboTag tag :
       {GUMBO_TAG_ADDRESS, GUMBO_TAG_ARTICLE,  GUMBO_TAG_ASIDE,      GUMBO_TAG_BLOCKQUOTE,
        GUMBO_TAG_BODY,    GUMBO_TAG_BR,       GUMBO_TAG_CAPTION,    GUMBO_TAG_CENTER,
        GUMBO_TAG_DD,      GUMBO_TAG_DETAILS,  GUMBO_TAG_DIV,        GUMBO_TAG_DL,
        GUMBO_TAG_DT,      GUMBO_TAG_FIELDSET, GUMBO_TAG_FIGCAPTION, GUMBO_TAG_FIGURE,
        GUMBO_TAG_FOOTER,  GUMBO_TAG_FORM,     GUMBO_TAG_H1,         GUMBO_TAG_H2,
        GUMBO_TAG_H3,      GUMBO_TAG_H4,       GUMBO_TAG_H5,         GUMBO_TAG_H6,
        GUMBO_TAG_HEADER,  GUMBO_TAG_HR,       GUMBO_TAG_LEGEND,     GUMBO_TAG_LI,
        GUMBO_TAG_MAIN,    GUMBO_TAG_MENU,     GUMBO_TAG_NAV,        GUMBO_TAG_OL,
        GUMBO_TAG_OPTION,  GUMBO_TAG_P,        GUMBO_TAG_PRE,        GUMBO_TAG_SECTION,
        GUMBO_TAG_SUMMARY, GUMBO_TAG_TABLE,    GUMBO_TAG_TR,         GUMBO_TAG_UL}) {
    table[tag] = Role::block;
  }
  for (const GumboTag tag : {GUMBO_TAG_IFRAME, GUMBO_TAG_NOEMBED, GUMBO_TAG_NOFRAMES,
                             GUMBO_TAG_SCRIPT, GUMBO_TAG_STYLE}) {
    table[tag] = Role::hidden;
  }
  table[GUMBO_TAG_TEXTAREA] = table[GUMBO_TAG_TITLE] = Role::plain;
  return table;
}();

constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r' && c != '\v'); }
constexpr char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

bool starts_with_letter(std::string_view text) {
  return !text.empty() && lower(text.front()) >= 'a' && lower(text.front()) <= 'z';
}

/// Removes and gives the first `size` bytes, or all that there are.
std::string_view take(std::string_view& text, std::size_t size) {
  const std::string_view taken = text.substr(0, size);
  text.remove_prefix(taken.size());
  return taken;
}

void skip_past(std::string_view& text, char last) {
  take(text, text.find(last));
  take(text, 1);
}

/// Takes the rest of a tag after its name. True if it ends in `/>`.
bool take_attributes(std::string_view& text) {
  while (true) {
    const bool slash = take(text, text.find_first_not_of(" \t\n\f\r/")).ends_with('/');
    if (text.empty() || take(text, 1) == ">") return slash;
    take(text, text.find_first_of(" \t\n\f\r/>="));
    take(text, text.find_first_not_of(spaces));
    if (!text.starts_with('=')) continue;
    take(text, text.find_first_not_of(spaces, 1));
    if (text.starts_with('"') || text.starts_with('\'')) {
      skip_past(text, take(text, 1).front());
    } else {
      take(text, text.find_first_of(" \t\n\f\r>"));
    }
  }
}

/// Whether `text` starts with `opening`, then the whole of `name` in any letter case.
bool starts_tag(std::string_view text, std::string_view opening, std::string_view name) {
  const std::size_t size = opening.size() + name.size();
  return text.size() > size && text.starts_with(opening) && name_ends.contains(text[size]) &&
         std::ranges::equal(text.substr(opening.size(), name.size()), name, {}, lower);
}

}  // namespace

std::string_view HtmlText::read(std::string_view html) {
  rest_ = html;
  text_.clear();
  gap_ = Gap::none;
  open_templates_ = open_pres_ = 0;
  while (!rest_.empty()) {
    write_decoded(take(rest_, rest_.find('<')));
    if (!rest_.empty()) take_markup();
  }
  return text_;
}

void HtmlText::take_markup() {
  const std::string_view after = rest_.substr(1);
  if (starts_with_letter(after)) return take_tag(false);
  if (after.starts_with('/') && starts_with_letter(after.substr(1))) return take_tag(true);
  if (after.starts_with("!--")) return take_comment();
  if (after.starts_with('!') || after.starts_with('?') ||
      (after.starts_with('/') && after != "/")) {
    return skip_past(rest_, '>');
  }
  write(take(rest_, 1));
}

void HtmlText::take_comment() {
  // The dashes that open it may also close it, as in `<!-->`.
  std::size_t end = rest_.find('>');
  for (; end != npos; end = rest_.find('>', end + 1)) {
    const std::string_view before = rest_.substr(0, end);
    if (before.ends_with("--") || before.substr(4).ends_with("--!")) break;
  }
  take(rest_, end);
  take(rest_, 1);
}

void HtmlText::take_tag(bool closing) {
  take(rest_, closing ? 2 : 1);
  const std::string_view name = take(rest_, rest_.find_first_of(name_ends));
  const GumboTag tag = gumbo_tagn_enum(name.data(), static_cast<unsigned>(name.size()));
  // HTML ignores the slash, but XHTML and SVG mean it, and to heed it never loses text.
  const bool opens = !take_attributes(rest_) && !closing;
  const Role role = roles[tag];

  if (role == Role::cell || role == Role::block || role == Role::plain) {
    const Gap gap = role == Role::cell ? Gap::space : Gap::line;
    if (open_templates_ == 0) gap_ = std::max(gap_, gap);
  }
  if (tag == GUMBO_TAG_TEMPLATE || tag == GUMBO_TAG_PRE) {
    std::size_t& open = tag == GUMBO_TAG_PRE ? open_pres_ : open_templates_;
    if (opens) ++open;
    if (closing && open > 0) --open;
  }
  if (opens && (role == Role::hidden || role == Role::plain)) {
    const std::string_view content = take_raw_text(gumbo_normalized_tagname(tag));
    if (role == Role::plain) write_decoded(content);
  }
}

std::string_view HtmlText::take_raw_text(std::string_view name) {
  // In a script, `<!-- <script>` makes the next `</script>` a part of it, unless `-->` comes first.
  const bool is_script = name == "script";
  bool commented = false;
  bool nested = false;
  std::size_t at = 0;
  for (; (at = rest_.find_first_of("<>", at)) != npos; ++at) {
    const std::string_view here = rest_.substr(at);
    if (starts_tag(here, "</", name) && !std::exchange(nested, false)) break;
    if (is_script && here.starts_with("<!--")) commented = true;
    if (commented && starts_tag(here, "<", name)) nested = true;
    if (rest_.substr(0, at + 1).ends_with("-->")) commented = nested = false;
  }
  return take(rest_, at);
}

void HtmlText::write_decoded(std::string_view text) {
  while (!text.empty()) {
    write(take(text, text.find('&')));
    if (!text.empty()) write(entities_.take(text));
  }
}

void HtmlText::write(std::string_view text) {
  if (open_templates_ > 0) return;
  for (const char c : text) {
    if (is_space(c) && open_pres_ == 0) {
      gap_ = std::max(gap_, Gap::space);
    } else if (c != '\0') {
      if (gap_ != Gap::none && !text_.empty()) text_ += gap_ == Gap::line ? '\n' : ' ';
      gap_ = Gap::none;
      text_ += c;
    }
  }
}

}  // namespace freshet::transform
