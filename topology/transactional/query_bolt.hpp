#pragma once

#include <memory>
#include <string>
#include <vector>

#include <freshet/topology/bolt.hpp>
#include <freshet/topology/transactional/group_key.hpp>
#include <freshet/topology/transactional/stream.hpp>

namespace freshet::transactional {

/// Adds to each tuple the document that a `MapState` holds for its key. It asks for many at once.
class QueryBolt final : public Bolt {
 public:
  QueryBolt(const MakeFactory& make_factory, StateUse use, Fields outputs);

  [[nodiscard]] BoltDeclaration declare() const override { return {.fields = outputs_}; }
  void check(const BoltInputs& /*inputs*/) const override { factory_->check(use_); }
  void prepare(BoltContext& context) override;
  void execute(const Tuple& input, Emitter& out) override;
  void idle(Emitter& out) override { answer(out); }
  void flush(Emitter& out) override { answer(out); }
  void cleanup() override { state_->cleanup(); }

 private:
  struct Query {
    std::string key;
    Tuple input;
    Receipt receipt;
  };

  void answer(Emitter& out);

  std::unique_ptr<StateFactory> factory_;
  StateUse use_;
  Fields outputs_;
  GroupKey key_;
  std::unique_ptr<State> state_;
  MapState* map_ = nullptr;
  std::vector<Query> queries_;
};

}  // namespace freshet::transactional
