#include <freshet/operators/transform/field_bolts.hpp>

#include <algorithm>
#include <format>
#include <utility>

namespace freshet {

void SelectBolt::transform(JsonView document) {
  splice_.start(document);
  fields_.keep_only(document, splice_);
  pass(splice_.finish());
}

void DropBolt::transform(JsonView document) {
  splice_.start(document);
  fields_.remove(document, splice_);
  pass(splice_.finish());
}

RenameBolt::RenameBolt(std::vector<Renaming> renamings)
    : renamings_{std::move(renamings)}, values_(renamings_.size()) {
  if (renamings_.empty()) throw ConfigError{"no field is named: give at least one"};
  for (const auto& [from, to] : renamings_) {
    transform::require_path(from);
    transform::require_path(to);
    if (std::ranges::count(renamings_, to, &Renaming::to) > 1) {
      throw ConfigError{std::format("two fields would become {:?}: give each its own name", to)};
    }
  }
  // An object is set before what goes into it.
  std::ranges::stable_sort(renamings_, {},
                           [](const Renaming& one) { return std::ranges::count(one.to, '.'); });
}

void RenameBolt::transform(JsonView document) {
  editor_.start(document);
  for (std::size_t at = 0; at < renamings_.size(); ++at) {
    values_[at] = document.find(renamings_[at].from);
    if (values_[at]) editor_.remove(renamings_[at].from);
  }
  for (std::size_t at = 0; at < renamings_.size(); ++at) {
    if (values_[at]) editor_.set(renamings_[at].to, *values_[at]);
  }
  pass(editor_.view());
}

SetBolt::SetBolt(JsonView values, SetOptions options) : options_{options} {
  if (values.type() != JsonView::Type::object || values.members().empty()) {
    throw ConfigError{R"(give the fields with their values, as in {"origin": "shop"})"};
  }
  for (const auto& [path, value] : values.members()) {
    transform::require_path(path);
    values_.emplace_back(path, value);
  }
}

void SetBolt::transform(JsonView document) {
  editor_.start(document);
  for (const auto& [path, value] : values_) {
    if (options_.overwrite || document.find(path).value_or(JsonView{}).is_null()) {
      editor_.set(path, value);
    }
  }
  pass(editor_.view());
}

}  // namespace freshet
