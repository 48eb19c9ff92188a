#include <freshet/cli/pipeline/assembly.hpp>

#include <algorithm>
#include <utility>

#include <freshet/cli/letter_spout.hpp>
#include <freshet/cli/pipeline/fencing.hpp>
#include <freshet/topology/topology_builder.hpp>

namespace freshet::cli {
namespace {

bool any_transform(const Pipeline& pipeline, const std::function<bool(const Effects&)>& holds) {
  return std::ranges::any_of(pipeline.transforms,
                             [&](const auto& entry) { return holds(entry.step->effects()); });
}

class Assembly final : public FencedFlow {
 public:
  Assembly(const Pipeline& pipeline, const AssemblyOptions& options)
      : pipeline_{pipeline},
        options_{options},
        needs_{pipeline.sink.step->needs()},
        parallelism_{options.letters ? 1 : pipeline.parallelism},
        last_{pipeline.source.component} {
    needs_.order = needs_.order || pipeline.source.step->needs_order(options.source);
    const std::string& picked = options.source.id_field;
    const std::string& wanted = needs_.id_field;
    settings_ = {.cluster = pipeline.cluster,
                 .checkpoint_index = pipeline.checkpoint_index,
                 .id_field = wanted.empty() ? picked : wanted,
                 .ids_picked = wanted.empty() ? !picked.empty() || pipeline.source.step->gives_ids()
                                              : wanted == picked && !pipeline.may_change(wanted),
                 .indices_named = pipeline.source.step->names_indices(),
                 .equal_version_wins = pipeline.source.step->reassembles(),
                 .index = options.source.index,
                 .retrying = options.letters != nullptr,
                 .overwrite = options.overwrite};
  }

  [[nodiscard]] const Settings& settings() const override { return settings_; }
  [[nodiscard]] std::shared_ptr<EsFence> fence() const override { return options_.fence; }

  void add_bolt(std::function<std::unique_ptr<Bolt>()> make) override {
    if (options_.letters) {
      add_letter_spout(builder_, last_, options_.letters, reviver(options_.overwrite),
                       options_.source.progress);
    } else {
      builder_.add_spout(last_, spout_maker())
          .parallelism(pipeline_.source.step->tasks(options_.source));
    }
    add_transforms();
    chain(pipeline_.sink.component, std::move(make));
  }

  [[nodiscard]] Stream stream(StreamOptions options) override {
    options.parallelism = parallelism_;
    const Stream start = Stream::from(builder_, last_, std::move(options), spout_maker());
    add_transforms();
    return start.at(last_);
  }

  void keep_last_letters(const std::string& routing_field) override {
    const auto blurs = [&](const Effects& effects) {
      return effects.changes_count || (!routing_field.empty() && effects.may_change(routing_field));
    };
    if (!options_.letters || !settings_.ids_picked || any_transform(pipeline_, blurs)) return;
    supersede_earlier_letters(*options_.letters, reviver(true), routing_field);
  }

  Topology build() {
    Topology topology;
    pipeline_.at(pipeline_.sink, [&] {
      pipeline_.sink.step->attach(*this);
      topology = builder_.build(pipeline_.name);
    });
    for (Topology::Component& component : topology.components) {
      component.worker = worker_of(component.name);
    }
    return topology;
  }

 private:
  [[nodiscard]] Revive reviver(bool may_delete) const {
    return [=, source = pipeline_.bare_source,
            context = options_.source](const DeadLetter& letter) {
      const auto* const own = dynamic_cast<const RevivingSource*>(source.get());
      if (own == nullptr || letter.truncated) return revive_document(letter, context.id_field);
      RevivedRecord record = own->revive(letter, context);
      if (!record.deletes || may_delete) return record;
      throw BadRecord{"it deletes a document that may have been written since: add --overwrite"};
    };
  }

  [[nodiscard]] std::function<std::unique_ptr<Spout>()> spout_maker() const {
    return [source = pipeline_.source.step, context = options_.source] {
      return source->make_spout(context);
    };
  }

  void add_transforms() {
    for (const auto& transform : pipeline_.transforms) {
      chain(transform.component, [step = transform.step, context = pipeline_.transform_context()] {
        return step->make_bolt(context);
      });
    }
  }

  /// Records with one id take one way through the tasks. Where order matters and the id is not
  /// known that early, there is only one way.
  void chain(const std::string& name, std::function<std::unique_ptr<Bolt>()> make) {
    Grouping grouping = make()->declare().grouping;
    std::size_t tasks = parallelism_;
    if (grouping.kind == Grouping::Kind::forward && needs_.order) {
      if (!settings_.ids_picked) {
        tasks = 1;
      } else if (last_ == pipeline_.source.component) {
        grouping = {.kind = Grouping::Kind::fields, .fields = {"id"}};
      }
    }
    builder_.add_bolt(name, std::move(make))
        .parallelism(tasks)
        .from(std::exchange(last_, name), std::move(grouping));
  }

  /// A sink may have made several components.
  [[nodiscard]] std::optional<std::size_t> worker_of(const std::string& component) const {
    if (component == pipeline_.source.component) return pipeline_.source.worker;
    const auto transform =
        std::ranges::find(pipeline_.transforms, component, &Pipeline::Entry<Transform>::component);
    return transform == pipeline_.transforms.end() ? pipeline_.sink.worker : transform->worker;
  }

  const Pipeline& pipeline_;
  const AssemblyOptions& options_;
  SinkNeeds needs_;
  std::size_t parallelism_;
  Settings settings_;
  TopologyBuilder builder_;
  std::string last_;  // the component that the next one reads from
};

/// Builds each transform behind a stand-in, so that a mistake in it is shown at its own line.
void try_transforms(const Pipeline& pipeline) {
  for (const auto& transform : pipeline.transforms) {
    TopologyBuilder builder;
    builder.spout("source", record_fields(), [](SpoutEmitter&) { return Next::finished; });
    builder
        .add_bolt(transform.component,
                  [&] { return transform.step->make_bolt(pipeline.transform_context()); })
        .from("source");
    pipeline.at(transform, [&] { std::ignore = builder.build(pipeline.name); });
  }
}

}  // namespace

Topology assemble(const Pipeline& pipeline, const AssemblyOptions& options) {
  try_transforms(pipeline);
  return Assembly{pipeline, options}.build();
}

}  // namespace freshet::cli
