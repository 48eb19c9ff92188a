#pragma once

#include <concepts>
#include <utility>

#include <freshet/topology/bolt.hpp>
#include <freshet/topology/spout.hpp>

namespace freshet {

template <class Function>
concept BoltFunction =
    std::invocable<Function&, const Tuple&, Emitter&> || std::invocable<Function&, const Tuple&>;

/// What `TopologyBuilder` wraps a lambda in.
template <BoltFunction Function>
class FunctionBolt final : public Bolt {
 public:
  FunctionBolt(Fields fields, Function function)
      : fields_{std::move(fields)}, function_{std::move(function)} {}

  [[nodiscard]] BoltDeclaration declare() const override { return {.fields = fields_}; }

  void execute(const Tuple& input, [[maybe_unused]] Emitter& out) override {
    if constexpr (std::invocable<Function&, const Tuple&, Emitter&>) {
      function_(input, out);
    } else {
      function_(input);
    }
  }

 private:
  Fields fields_;
  Function function_;
};

template <std::invocable<SpoutEmitter&> Function>
class FunctionSpout final : public Spout {
 public:
  FunctionSpout(Fields fields, Function function)
      : fields_{std::move(fields)}, function_{std::move(function)} {}

  [[nodiscard]] SpoutDeclaration declare() const override { return {.fields = fields_}; }
  Next next(SpoutEmitter& out) override { return function_(out); }

 private:
  Fields fields_;
  Function function_;
};

}  // namespace freshet
