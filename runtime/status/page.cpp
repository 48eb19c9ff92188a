// ccache:disable, since it does not see that an embedded file has changed.

#include <freshet/runtime/status/page.hpp>

#include <span>

namespace freshet::runtime {
namespace {

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wc++26-extensions"  // #embed
// NOLINTBEGIN(modernize-avoid-c-arrays): the file gives the size.
constexpr unsigned char index_html[] = {
#embed "page/index.html"
};
constexpr unsigned char style_css[] = {
#embed "page/style.css"
};
constexpr unsigned char icon_svg[] = {
#embed "page/icon.svg"
};
constexpr unsigned char main_js[] = {
#embed "page/main.js"
};
constexpr unsigned char dom_js[] = {
#embed "page/dom.js"
};
constexpr unsigned char format_js[] = {
#embed "page/format.js"
};
constexpr unsigned char charts_js[] = {
#embed "page/charts.js"
};
constexpr unsigned char graph_js[] = {
#embed "page/graph.js"
};
constexpr unsigned char panels_js[] = {
#embed "page/panels.js"
};
// NOLINTEND(modernize-avoid-c-arrays)
#pragma GCC diagnostic pop

PageFile file(std::string_view type, std::span<const unsigned char> bytes) {
  return {.type = type, .content = {reinterpret_cast<const char*>(bytes.data()), bytes.size()}};
}

}  // namespace

std::optional<PageFile> page_file(std::string_view path) {
  constexpr std::string_view script = "text/javascript; charset=utf-8";
  if (path == "/") return file("text/html; charset=utf-8", index_html);
  if (path == "/style.css") return file("text/css; charset=utf-8", style_css);
  if (path == "/icon.svg") return file("image/svg+xml", icon_svg);
  if (path == "/main.js") return file(script, main_js);
  if (path == "/dom.js") return file(script, dom_js);
  if (path == "/format.js") return file(script, format_js);
  if (path == "/charts.js") return file(script, charts_js);
  if (path == "/graph.js") return file(script, graph_js);
  if (path == "/panels.js") return file(script, panels_js);
  return std::nullopt;
}

}  // namespace freshet::runtime
