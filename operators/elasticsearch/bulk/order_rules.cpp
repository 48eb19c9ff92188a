#include <freshet/operators/elasticsearch/bulk/order_rules.hpp>

#include <format>
#include <utility>

#include <freshet/operators/elasticsearch/bulk/mapped_values.hpp>

namespace freshet::elasticsearch {
namespace {

class ByDocument final : public CustomGrouping {
 public:
  explicit ByDocument(std::unique_ptr<EsTupleMapper> mapper)
      : mapper_{std::move(mapper)}, fixed_index_{!mapper_->fixed_index().empty()} {}

  void choose(const Tuple& tuple, std::size_t tasks, std::vector<std::size_t>& chosen) override {
    chosen.push_back(hash(tuple) % tasks);
  }

 private:
  std::uint64_t hash(const Tuple& tuple) {
    try {
      const EsValue id = mapper_->id(tuple);
      if (id.value().is_null()) return Value{tuple.origin().sequence}.hash();
      const std::uint64_t seed =
          fixed_index_ ? 0 : Value{spell(mapper_->index(tuple).value(), "index", scratch_)}.hash();
      return Value{spell(id.value(), "id", scratch_)}.hash(seed);
    } catch (const BadRecord&) {
      return 0;  // any task will find the same fault
    }
  }

  std::unique_ptr<EsTupleMapper> mapper_;
  bool fixed_index_;
  std::string scratch_;
};

[[noreturn]] void refuse(const BoltInputs& inputs, std::string_view problem, std::string_view fix) {
  throw ConfigError{
      std::format(R"(bolt "{0}" {1}: {2}; or, if order does not matter, call unordered() on "{0}")",
                  inputs.bolt, problem, fix)};
}

std::string regroup(const BoltInputs& inputs) {
  return std::format(R"(subscribe "{}" with a fields grouping on the id, or give it one task)",
                     inputs.disordered_by);
}

}  // namespace

Grouping by_document(std::function<std::unique_ptr<EsTupleMapper>()> make_mapper) {
  return {.kind = Grouping::Kind::custom,
          .make_custom =
              [make = std::move(make_mapper)] { return std::make_unique<ByDocument>(make()); },
          .keyed = true};
}

void check_groupings(const BoltInputs& inputs) {
  if (inputs.parallelism == 1 || inputs.unordered) return;
  constexpr std::string_view fix = "subscribe it with from(), which groups by document";
  for (const auto& [schema, grouping] : inputs.subscriptions) {
    if (!grouping.is_keyed() && grouping.kind != Grouping::Kind::global) {
      refuse(inputs,
             std::format(R"(has {} tasks, which would race for a document that "{}" writes twice)",
                         inputs.parallelism, schema->component),
             fix);
    }
    const Grouping& first = inputs.subscriptions.front().grouping;
    if (grouping.kind != first.kind || grouping.fields != first.fields) {
      refuse(inputs, "groups its inputs in different ways, so its tasks would race for a document",
             fix);
    }
  }
}

void check_order(const BoltInputs& inputs, const Write& write, const Origin& origin) {
  if (inputs.order == Order::none) {
    refuse(inputs,
           std::format(R"(gets ids from "{}", which replays single tuples, so an old write could )"
                       "replace a newer one",
                       inputs.disordered_by),
           "have the mapper give a version, or declare the spout with Replay::in_order");
  }
  if (inputs.order != Order::mixed) return;
  // A tuple that a bolt made without an anchor has no sequence, and no order but that of arrival.
  if (origin.source == Origin::no_source && origin.sequence > 0) {
    refuse(
        inputs,
        std::format(R"(gets untracked records, whose order "{}" mixes up)", inputs.disordered_by),
        regroup(inputs));
  }
  if (!write.replaces()) {
    refuse(
        inputs,
        std::format(R"(gets an update, upsert or create, but "{}" mixes up the order of records)",
                    inputs.disordered_by),
        regroup(inputs));
  }
}

void refuse_late_write(const BoltInputs& inputs) {
  refuse(inputs,
         std::format(R"(got the writes to one document out of order through "{}", and one is an )"
                     "update, upsert or create, or changes the routing",
                     inputs.disordered_by),
         regroup(inputs));
}

}  // namespace freshet::elasticsearch
