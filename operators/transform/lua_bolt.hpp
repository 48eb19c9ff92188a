#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <freshet/operators/transform/transform_bolt.hpp>

namespace freshet {

namespace lua {
class Script;
}  // namespace lua

struct LuaOptions {
  /// Lua 5.4 source. It runs once for each record, with fresh globals: see docs/transforms.md.
  std::string script;
  /// Stands before the line number in messages.
  std::string name = "script";
  /// The script's `params`.
  Json params;
  /// Each holds for one record, which becomes a dead letter past it.
  std::size_t max_memory = std::size_t{64} << 20U;
  std::uint64_t max_instructions = 10'000'000;
  /// The field that the sink takes ids from, if any. The parts of a record must differ in it.
  std::string id_field;
  /// With `deleted`, no record may be split, as a later delete could not find its parts.
  Dropped dropped = Dropped::skipped;
  /// Allows a split all the same. Parts that a later change lacks then stay in the index.
  bool tolerates_stale_parts = false;
};

/// Changes, drops or splits each record by a script, whose result depends on that record alone.
class LuaBolt final : public TransformBolt {
 public:
  /// Throws `ConfigError` if the script does not compile.
  explicit LuaBolt(const LuaOptions& options);
  ~LuaBolt() override;

 private:
  void transform(JsonView document) override;
  void require_distinct_ids(std::span<const JsonView> parts);

  std::unique_ptr<lua::Script> script_;
  std::string id_field_;
  bool tolerates_stale_parts_;
  std::vector<std::string> ids_;
};

}  // namespace freshet
