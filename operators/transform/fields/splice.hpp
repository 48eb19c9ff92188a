#pragma once

#include <string>
#include <string_view>

#include <freshet/topology/json/json.hpp>

namespace freshet::transform {

/// Copies a document with some parts of its text replaced, from left to right.
class Splice {
 public:
  void start(JsonView document) {
    document_ = document.text();
    copied_to_ = document_.begin();
    out_.clear();
  }

  /// Leaves out `part`, a piece of the document's own text. Append what takes its place.
  std::string& replace(std::string_view part) {
    out_.append(copied_to_, part.begin());
    copied_to_ = part.end();
    return out_;
  }

  /// The document itself if nothing was replaced. It lasts until the next `start`.
  JsonView finish() {
    if (out_.empty()) return JsonView::trusted(document_);
    return JsonView::trusted(out_.append(copied_to_, document_.end()));
  }

 private:
  std::string_view document_;
  const char* copied_to_ = nullptr;
  std::string out_;
};

}  // namespace freshet::transform
