#include <utility>

#include <freshet/cli/pipeline/registry.hpp>
#include <freshet/operators/schedule/scheduled_spout.hpp>

namespace freshet::cli {
namespace {

/// It is not `rereadable`: a rebuild would take the place of a run, and apply its window.
class ScheduledSource final : public Source {
 public:
  ScheduledSource(std::shared_ptr<const Source> source, ScheduleOptions options)
      : source_{std::move(source)}, options_{std::move(options)} {}

  [[nodiscard]] std::string id_field() const override { return source_->id_field(); }
  [[nodiscard]] bool picks_ids() const override { return source_->picks_ids(); }
  [[nodiscard]] bool gives_ids() const override { return source_->gives_ids(); }
  [[nodiscard]] bool names_indices() const override { return source_->names_indices(); }
  [[nodiscard]] bool mirrors() const override { return source_->mirrors(); }
  [[nodiscard]] bool reassembles() const override { return source_->reassembles(); }
  [[nodiscard]] bool needs_order(const SourceContext& context) const override {
    return source_->needs_order(of_a_run(context));
  }
  [[nodiscard]] std::size_t tasks(const SourceContext& context) const override {
    return source_->tasks(of_a_run(context));
  }
  void check(const SourceContext& context) const override { source_->check(of_a_run(context)); }

  [[nodiscard]] std::unique_ptr<Spout> make_spout(const SourceContext& context) const override {
    ScheduleOptions options = options_;
    options.once = context.once;
    options.store = context.store;
    options.target = context.index;
    return std::make_unique<ScheduledSpout>(
        std::move(options), [source = source_, run = of_a_run(context)](std::chrono::sys_seconds) {
          return source->make_spout(run);
        });
  }

 private:
  static SourceContext of_a_run(SourceContext context) {
    context.once = true;
    return context;
  }

  std::shared_ptr<const Source> source_;
  ScheduleOptions options_;
};

class Schedule final : public SourceWrapper {
 public:
  void declare(Options& add) override {
    add.text("schedule", "CRON", cron_, R"(When to read the source, such as "30 2 * * *")");
    add.text("timezone", "NAME", zone_, "The schedule's, such as Europe/Berlin [UTC]");
    add.duration("window", window_, "A run skips events that are older");
    add.text("time_field", "FIELD", time_field_, "Holds each event's time, for the window");
  }

  void validate() const override {
    if (cron_.empty() && (zone_ || window_ || !time_field_.empty())) {
      throw ConfigError{R"(timezone, window and time_field need one, such as "30 2 * * *")"};
    }
    if (!cron_.empty()) options().validate();
  }

  [[nodiscard]] std::shared_ptr<const Source> wrap(
      std::shared_ptr<const Source> source) const override {
    return std::make_shared<ScheduledSource>(std::move(source), options());
  }

 private:
  [[nodiscard]] ScheduleOptions options() const {
    return {
        .cron = Cron{cron_, zone_.value_or("UTC")}, .window = window_, .time_field = time_field_};
  }

  std::string cron_;
  std::optional<std::string> zone_;
  std::optional<std::chrono::milliseconds> window_;
  std::string time_field_;
};

}  // namespace

// NOLINTNEXTLINE(misc-use-internal-linkage): the generated list of connectors calls it
void add_schedule(Registry& registry) { registry.add<Schedule>("schedule"); }

}  // namespace freshet::cli
