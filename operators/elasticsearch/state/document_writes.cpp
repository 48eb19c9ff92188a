#include <freshet/operators/elasticsearch/state/document_writes.hpp>

#include <algorithm>
#include <exception>
#include <format>
#include <ranges>
#include <utility>

namespace freshet::elasticsearch {
namespace {

/// Leaves 39 bits for the attempt, which counts hundredths of a second.
constexpr unsigned place_bits = 24;

/// Gives a document that has an id, but no version of its own, the one that it is pointed to.
class VersionedMapper final : public EsTupleMapper {
 public:
  VersionedMapper(std::shared_ptr<const EsTupleMapper> inner,
                  const std::optional<std::uint64_t>& version)
      : inner_{std::move(inner)}, version_{&version} {}

  [[nodiscard]] EsValue version(const Tuple& tuple) const override {
    EsValue own = inner_->version(tuple);
    if (!*version_ || !own.value().is_null() || inner_->id(tuple).value().is_null()) return own;
    return **version_;
  }

  [[nodiscard]] EsValue source(const Tuple& tuple) const override { return inner_->source(tuple); }
  [[nodiscard]] EsValue index(const Tuple& tuple) const override { return inner_->index(tuple); }
  [[nodiscard]] EsValue type(const Tuple& tuple) const override { return inner_->type(tuple); }
  [[nodiscard]] EsValue id(const Tuple& tuple) const override { return inner_->id(tuple); }
  [[nodiscard]] EsAction action(const Tuple& tuple) const override { return inner_->action(tuple); }
  [[nodiscard]] EsValue routing(const Tuple& tuple) const override {
    return inner_->routing(tuple);
  }
  [[nodiscard]] EsValue pipeline(const Tuple& tuple) const override {
    return inner_->pipeline(tuple);
  }
  [[nodiscard]] EsParams params(const Tuple& tuple) const override { return inner_->params(tuple); }
  [[nodiscard]] std::string fixed_index() const override { return inner_->fixed_index(); }

 private:
  std::shared_ptr<const EsTupleMapper> inner_;
  const std::optional<std::uint64_t>* version_;
};

}  // namespace

DocumentWrites::DocumentWrites(const EsConfig& config, std::shared_ptr<const EsTupleMapper> mapper,
                               const EsStateOptions& options, TaskContext& context)
    : mapper_{std::move(mapper)},
      allow_unfenced_{options.allow_unfenced_writes},
      task_{context},
      bolt_{config, VersionedMapper{mapper_, version_}, options.writes} {
  bolt_.prepare(task_);
}

void DocumentWrites::write(std::span<const Tuple> tuples, StateCollector& out) {
  if (tuples.empty()) return;
  // Versioned writes keep no order, so beside any other kind they could overtake it.
  versioned_ = versioned_ && std::ranges::none_of(tuples, [&](const Tuple& tuple) {
                 return takes_no_version(tuple);
               });
  if (!versioned_ && !allow_unfenced_) {
    throw ConfigError{
        "EsUpdater got a create, update or upsert with an id, or URL parameters, which cannot be "
        "fenced against a replaced process: use index and delete actions without parameters, or "
        "set EsStateOptions::allow_unfenced_writes"};
  }
  if (versioned_ && tuples.size() > std::size_t{1} << place_bits) {
    throw FatalError{
        std::format("one task has {} tuples of a batch, which is more than 2^{}: "
                    "raise the parallelism, or lower batch_records",
                    tuples.size(), place_bits)};
  }
  version_ = versioned_ ? std::optional{out.transaction().attempt << place_bits} : std::nullopt;
  task_.set_acked_prefix(std::ranges::min(
      tuples | std::views::transform([](const Tuple& tuple) { return tuple.origin().sequence; })));
  try {
    for (const Tuple& tuple : tuples) {
      if (task_.full()) task_.run_until([this] { return !task_.full(); });
      task_.execute(bolt_, tuple);
      if (version_) ++*version_;
    }
  } catch (const Unavailable&) {
    wait_for_all();
    task_.take_rejections();
    throw;
  }
  wait_for_all();
  for (const auto& [tuple, reason] : task_.take_rejections()) out.reject(*tuple, reason);
}

bool DocumentWrites::takes_no_version(const Tuple& tuple) const {
  try {
    if (mapper_->id(tuple).value().is_null()) return false;
    const EsAction action = mapper_->action(tuple);
    return (action != EsAction::index && action != EsAction::delete_) ||
           !mapper_->params(tuple).empty();
  } catch (const Unavailable&) {
    throw;
  } catch (const std::exception&) {
    return false;  // the bolt meets the same fault, and deals with it
  }
}

void DocumentWrites::wait_for_all() {
  bolt_.flush(task_.emitter());
  task_.run_until([this] { return task_.all_settled(); });
}

}  // namespace freshet::elasticsearch
