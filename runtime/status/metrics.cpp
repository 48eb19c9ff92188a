#include <freshet/runtime/status/metrics.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <map>
#include <string_view>
#include <utility>

#include <freshet/runtime/task_status.hpp>

namespace freshet::runtime {
namespace {

using namespace std::string_view_literals;

constexpr std::array<std::pair<std::string_view, std::string_view>, 17> known_help{{
    {"read", "Records that a spout has read."},
    {"acked", "Records that are done with, dead letters included."},
    {"replayed", "Records that were sent again after a failure."},
    {"rewinds", "Times that a spout went back to its first unacked record."},
    {"dead_letters", "Records that became dead letters."},
    {"executed", "Tuples that a bolt was given, replays included."},
    {"emitted", "Tuples that a bolt has emitted."},
    {"failed", "Tuples that failed in a bolt and are replayed."},
    {"rejected", "Tuples that a bolt refused for good."},
    {"indexed", "Writes that the server confirmed."},
    {"deleted", "Deletes that the server confirmed."},
    {"skipped", "Records that were left out on purpose."},
    {"replaced", "Skipped writes that were not sent, since a later one replaced their document."},
    {"retries", "Items that were sent to the server again."},
    {"lag_records", "Records that a source has yet to read."},
    {"lag_bytes", "Bytes that a source has yet to read."},
    {"lag_seconds", "How far a source is behind its input."},
}};

std::string_view help_for(std::string_view name) {
  const auto* const known =
      std::ranges::find(known_help, name, [](auto& row) { return row.first; });
  return known != known_help.end() ? known->second : "Reported by an operator.";
}

/// `value` is printable, so it has no line break.
std::string label(std::string_view name, std::string_view value) {
  std::string text = std::format("{}=\"", name);
  for (const char c : value) {
    if (c == '"' || c == '\\') text += '\\';
    text += c;
  }
  return text + '"';
}

std::string number(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "+Inf" : "-Inf";
  return std::format("{}", value);
}

/// Whether an operator's name can be a metric's own, and cannot be mistaken for another's.
bool is_metric_name(std::string_view name) {
  constexpr std::array reserved_starts{"_"sv, "job_"sv, "task_"sv, "source_"sv, "link_"sv};
  constexpr std::array reserved_ends{"_total"sv, "_count"sv, "_sum"sv, "_bucket"sv};
  return !name.empty() && name != "job" && name != "task" && name != "source" && name != "link" &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") ==
             std::string_view::npos &&
         std::ranges::none_of(reserved_starts, [&](auto word) { return name.starts_with(word); }) &&
         std::ranges::none_of(reserved_ends, [&](auto word) { return name.ends_with(word); });
}

/// Gathers series by family, since the format wants those of a family together.
class Exposition {
 public:
  /// Adds `_total` to the name.
  void counter(std::string_view name, std::string_view help, std::string_view labels, auto value) {
    add(std::format("{}_total", name), "counter", help, "", labels, std::format("{}", value));
  }
  void gauge(std::string_view name, std::string_view help, std::string_view labels, auto value) {
    add(std::string{name}, "gauge", help, "", labels, number(static_cast<double>(value)));
  }
  void add(const std::string& family, std::string_view type, std::string_view help,
           std::string_view suffix, std::string_view labels, std::string_view value) {
    std::string& text = families_[family];
    if (text.empty()) {
      text = std::format("# HELP freshet_{0} {1}\n# TYPE freshet_{0} {2}\n", family, help, type);
    }
    text += std::format("freshet_{}{}{{{}}} {}\n", family, suffix, labels, value);
  }

  [[nodiscard]] std::string text() const {
    std::string all;
    for (const auto& [family, lines] : families_) all += lines;
    return all;
  }

 private:
  std::map<std::string, std::string> families_;
};

void add_operator_figures(Exposition& out, const wire::TaskSample& sample,
                          const std::string& labels) {
  constexpr std::string_view odd_help =
      "Reported by an operator, under a name that is no metric's.";
  const auto with_name = [&](std::string_view name) { return labels + ',' + label("name", name); };
  for (const auto& counter : sample.counters()) {
    if (is_metric_name(counter.name())) {
      out.counter(counter.name(), help_for(counter.name()), labels, counter.value());
    } else {
      out.counter("task_other_events", odd_help, with_name(counter.name()), counter.value());
    }
  }
  for (const auto& gauge : sample.gauges()) {
    if (is_metric_name(gauge.name())) {
      out.gauge(gauge.name(), help_for(gauge.name()), labels, gauge.value());
    } else {
      out.gauge("task_other_level", odd_help, with_name(gauge.name()), gauge.value());
    }
  }
}

void add_source(Exposition& out, const wire::TaskSample& sample, const std::string& labels) {
  out.gauge("source_oldest_pending_seconds", "The age of the oldest unacked record.", labels,
            sample.oldest_seconds());
  if (!sample.checkpoint().empty()) {
    out.gauge("source_checkpoint_age_seconds", "The time since the checkpoint last moved.", labels,
              sample.checkpoint_seconds());
  }
  const auto add = [&](std::string_view suffix, const std::string& all_labels, auto value) {
    out.add("source_latency_seconds", "histogram", "The time from reading a record to its ack.",
            suffix, all_labels, std::format("{}", value));
  };
  std::uint64_t records = 0;
  for (std::size_t at = 0; const std::uint64_t bucket : sample.ack_buckets()) {
    const std::string bound =
        at < AckTimes::bounds.size() ? number(AckTimes::bounds[at++]) : "+Inf";
    add("_bucket", labels + ',' + label("le", bound), records += bucket);
  }
  add("_sum", labels, sample.ack_seconds());
  add("_count", labels, records);
}

void add_task(Exposition& out, const wire::TaskSample& sample, const std::string& labels) {
  out.counter("task_busy_seconds", "Time spent in the operator's code.", labels,
              sample.busy_seconds());
  out.counter("task_full_seconds", "Time in which a bolt said that it was full.", labels,
              sample.full_seconds());
  out.counter("task_blocked_seconds", "Time held up by the components below.", labels,
              sample.blocked_seconds());
  out.counter("task_held_seconds", "Time that tuples were held, summed over the tuples.", labels,
              sample.held_seconds());
  out.gauge("task_pending", "A spout's unacked records, or the tuples that a bolt holds.", labels,
            sample.pending());
  out.gauge("task_waiting_seconds", "How long the present wait has lasted, or 0.", labels,
            sample.waiting_seconds());
  add_operator_figures(out, sample, labels);
}

void add_link(Exposition& out, const wire::LinkSample& link, const std::string& labels) {
  out.gauge("link_up", "1 while this worker is linked to the peer.", labels, link.up());
  out.counter("link_losses", "Times that the link was lost.", labels, link.losses());
  out.counter("link_sent_bytes", "Bytes of tuples sent to the peer.", labels, link.bytes_sent());
  out.counter("link_received_bytes", "Bytes of tuples received from the peer.", labels,
              link.bytes_received());
}

}  // namespace

std::string prometheus_text(const std::optional<Job>& job, const Diagnosis& diagnosis) {
  Exposition out;
  const std::string topology = label("topology", job ? job->name : "");
  out.gauge("job_ready", "1 while the job makes progress or has nothing to do.", topology,
            diagnosis.ready());
  if (!job) return out.text();

  const wire::WorkerSample& own = job->own_sample();
  out.gauge("job_uptime_seconds", "How long this worker has been in this run.", topology,
            own.seconds());
  for (std::size_t at = 0; at < job->components.size(); ++at) {
    out.gauge("job_bottleneck", "1 for the component that sets the pace or stalls the job.",
              topology + ',' + label("component", job->components[at].name),
              diagnosis.bottleneck == at);
  }
  for (const wire::TaskSample& sample : own.tasks()) {
    const Job::Task& task = job->tasks[sample.task()];
    const Job::Component& component = job->components[task.component];
    const std::string labels =
        std::format(R"({},{},task="{}")", topology, label("component", component.name), task.index);
    add_task(out, sample, labels);
    if (component.is_spout) add_source(out, sample, labels);
  }
  for (const wire::LinkSample& link : own.links()) {
    add_link(out, link, std::format(R"({},peer="{}")", topology, link.peer()));
  }
  return out.text();
}

}  // namespace freshet::runtime
