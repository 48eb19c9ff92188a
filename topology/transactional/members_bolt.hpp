#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <freshet/topology/bolt.hpp>

namespace freshet::transactional {

/// Replaces a tuple's fields by members of a JSON object, with null for a missing one.
///
/// A misspelt path would give totals of nothing, which no later run can make up for. So if the
/// first records all lack a path, and all have a number under a name like it, the run ends before
/// any of them is committed.
class MembersBolt final : public Bolt {
 public:
  MembersBolt(std::string field, Fields paths);

  [[nodiscard]] BoltDeclaration declare() const override { return {.fields = paths_}; }
  void prepare(BoltContext& context) override { context_ = &context; }
  void execute(const Tuple& input, Emitter& out) override;
  void flush(Emitter& /*out*/) override { judge(); }

 private:
  /// A path that no record has had yet.
  struct Absent {
    std::string path;
    std::optional<std::string> meant;  ///< What all of them have had instead.
  };

  void note_absent(JsonView first);
  void watch(JsonView object, Emitter& out);
  void judge();

  std::string field_;
  Fields paths_;
  std::vector<Value> values_;
  BoltContext* context_ = nullptr;
  std::size_t watched_ = 0;
  std::vector<Absent> absent_;
  Receipt first_;  // holds the first batch back
};

}  // namespace freshet::transactional
