#include <freshet/operators/transform/strip_html_bolt.hpp>

namespace freshet {

void StripHtmlBolt::transform(JsonView document) {
  splice_.start(document);
  fields_.find(document, [this](JsonView found, std::size_t /*position*/) {
    for (transform::Leaves leaves{found}; const auto value = leaves.next();) {
      if (value->type() != JsonView::Type::string) continue;
      json_text::append_quoted(splice_.replace(value->text()), html_.read(strings_.read(*value)));
    }
  });
  pass(splice_.finish());
}

}  // namespace freshet
