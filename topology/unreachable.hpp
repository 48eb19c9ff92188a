#pragma once

#include <string>

#include <freshet/topology/errors.hpp>

namespace freshet {

/// A spout gives up on a source that may well answer later. That ends a run which has just started
/// or must end, whereas a schedule waits and then tries a new spout.
class Unreachable : public FatalError {
 public:
  explicit Unreachable(const std::string& message, bool may_be_mistake = true)
      : FatalError{message}, may_be_mistake_{may_be_mistake} {}

  /// Whether a wrong setting would look the same, unless the source has worked before.
  [[nodiscard]] bool may_be_mistake() const { return may_be_mistake_; }

 private:
  bool may_be_mistake_;
};

}  // namespace freshet
