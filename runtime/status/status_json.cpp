#include <freshet/runtime/status/status_json.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <format>
#include <limits>
#include <map>
#include <ranges>

#include <freshet/topology/json/json_builder.hpp>

namespace freshet::runtime {
namespace {

/// Null for what JSON cannot hold.
Value exact(double number) { return std::isfinite(number) ? Value{number} : Value{}; }

Value count(std::uint64_t number) {
  return std::min<std::uint64_t>(number, std::numeric_limits<std::int64_t>::max());
}

/// A measurement, to four digits, which keeps the history small.
Value rounded(std::optional<double> number) {
  if (!number) return {};
  const std::string digits = std::format("{:.4g}", *number);
  std::from_chars(digits.data(), digits.data() + digits.size(), *number);
  return exact(*number);
}

Value share(double part) { return rounded(std::min(part, 1.0)); }
Value text_or_null(const std::string& text) { return text.empty() ? Value{} : Value{text}; }

/// The members that a component has as its tasks do. `shares` are those of one task.
void add_flow(JsonObject& object, const Flow& flow, const Flow& shares, std::uint64_t pending) {
  object.add("rate", rounded(flow.records)).add("latency_seconds", rounded(flow.latency()));
  object.add("busy", share(shares.busy)).add("full", share(shares.full));
  object.add("back_pressure", share(shares.blocked)).add("pending", count(pending));
}

Json wait_of(const wire::TaskSample& sample) {
  if (sample.waiting().empty()) return {};
  return Json{JsonObject{}
                  .add("reason", sample.waiting())
                  .add("seconds", rounded(sample.waiting_seconds()))};
}

JsonObject task_json(const Job::Task& task, bool is_spout) {
  const wire::TaskSample& sample = task.sample;
  JsonObject object;
  object.add("index", task.index).add("worker", task.worker).add("thread", task.chain);
  add_flow(object, task.recent, task.recent, sample.pending());
  object.add("waiting", wait_of(sample));
  if (!is_spout) return object;
  object.add("oldest_pending_seconds", rounded(sample.oldest_seconds()));
  object.add("checkpoint", text_or_null(sample.checkpoint()));
  return object.add("checkpoint_age_seconds",
                    sample.checkpoint().empty() ? Value{} : rounded(sample.checkpoint_seconds()));
}

/// Counters add up over the tasks, and so do gauges, except that of times the longest counts.
void add_figures(JsonObject& object, const auto& tasks) {
  std::map<std::string, std::uint64_t> counters;
  std::map<std::string, double> gauges;
  for (const Job::Task& task : tasks) {
    for (const auto& counter : task.sample.counters()) counters[counter.name()] += counter.value();
    for (const auto& gauge : task.sample.gauges()) {
      const auto [entry, is_first] = gauges.try_emplace(gauge.name(), gauge.value());
      if (is_first) continue;
      entry->second = gauge.name().ends_with("_seconds") ? std::max(entry->second, gauge.value())
                                                         : entry->second + gauge.value();
    }
  }
  JsonObject counters_json;
  for (const auto& [name, value] : counters) counters_json.add(name, count(value));
  JsonObject gauges_json;
  for (const auto& [name, value] : gauges) gauges_json.add(name, exact(value));
  object.add("counters", counters_json).add("gauges", gauges_json);
}

JsonObject component_json(const Job& job, const Job::Component& component) {
  JsonArray inputs;
  for (const Job::Input& input : component.inputs) {
    inputs.add(
        JsonObject{}.add("from", job.components[input.from].name).add("stream", input.stream));
  }
  const auto tasks = component.tasks | std::views::transform([&](TaskId id) -> const Job::Task& {
                       return job.tasks[id];
                     });
  JsonArray tasks_json;
  std::uint64_t pending = 0;
  for (const Job::Task& task : tasks) {
    tasks_json.add(task_json(task, component.is_spout));
    pending += task.sample.pending();
  }
  // A mean would hide the one task that a skewed key overloads.
  const Job::Task& busiest = *std::ranges::max_element(
      tasks, {}, [](const Job::Task& task) { return task.recent.load() + task.recent.blocked; });
  const Job::Task& longest_waiting =
      *std::ranges::max_element(tasks, {}, [](const Job::Task& task) {
        return task.sample.waiting().empty() ? -1 : task.sample.waiting_seconds();
      });

  JsonObject object;
  object.add("name", component.name).add("kind", component.is_spout ? "spout" : "bolt");
  object.add("target", text_or_null(component.target)).add("inputs", inputs);
  add_flow(object, job.flow_of(component), busiest.recent, pending);
  object.add("waiting", wait_of(longest_waiting.sample));
  add_figures(object, tasks);
  return object.add("tasks", tasks_json);
}

JsonArray links_json(const wire::WorkerSample& before, const wire::WorkerSample& after) {
  JsonArray links;
  for (int at = 0; at < after.links_size(); ++at) {
    const wire::LinkSample& link = after.links(at);
    const auto rate = [&](auto bytes) {
      return rounded(rate_between((before.links(at).*bytes)(), (link.*bytes)(),
                                  after.seconds() - before.seconds()));
    };
    JsonObject object;
    object.add("peer", link.peer()).add("up", link.up()).add("losses", count(link.losses()));
    object.add("sent_bytes_per_second", rate(&wire::LinkSample::bytes_sent));
    links.add(object.add("received_bytes_per_second", rate(&wire::LinkSample::bytes_received)));
  }
  return links;
}

JsonObject worker_json(const Job& job, std::size_t index) {
  const auto& samples = job.workers[index].samples;
  JsonObject object;
  object.add("address", text_or_null(job.workers[index].address));
  object.add("tasks", std::ranges::count(job.tasks, index, &Job::Task::worker));
  object.add("seconds", samples.empty() ? Value{} : exact(std::round(samples.back().seconds())));
  return object.add("links",
                    samples.empty() ? JsonArray{} : links_json(samples.front(), samples.back()));
}

JsonArray events_json(const std::deque<History::Event>& events) {
  JsonArray array;
  for (const auto& [event, worker, repeats] : events) {
    JsonObject object;
    object.add("time", exact(event.time())).add("worker", worker);
    if (event.kind() == wire::Event::DEAD_LETTER) {
      object.add("component", event.component()).add("place", event.place());
      object.add("reason", event.message()).add("original", event.original());
    } else {
      object.add("level", event.kind() == wire::Event::ERROR ? "error" : "warning");
      object.add("message", event.message()).add("repeats", repeats);
    }
    array.add(object);
  }
  return array;
}

/// The figures of the whole job, each through `add(name, value)`.
void for_each_figure(const Flow& flow, double back_pressure, auto add) {
  add("read", rounded(flow.records));
  add("acked", rounded(flow.acked));
  add("failures", rounded(flow.failures));
  add("dead_letters", rounded(flow.dead_letters));
  add("latency_seconds", rounded(flow.latency()));
  add("back_pressure", share(back_pressure));
}

JsonObject history_json(const History& history) {
  std::map<std::string_view, JsonArray> series{{"time", {}}};
  for_each_figure({}, 0, [&](std::string_view name, Value) { series[name]; });
  for (const History::Point& point : history.points) {
    series["time"].add(std::round(point.time * 10) / 10);
    for_each_figure(point.flow, point.back_pressure,
                    [&](std::string_view name, Value value) { series[name].add(value); });
  }
  JsonObject object;
  for (const auto& [name, values] : series) object.add(name, values);
  return object;
}

JsonObject job_json(const Job& job) {
  JsonObject rates;
  for_each_figure(job.flow(&Job::Task::recent), job.back_pressure(&Job::Task::recent),
                  [&](std::string_view name, Value value) { rates.add(name, value); });
  JsonObject totals;
  for (const char* name : {"read", "acked", "indexed", "deleted", "skipped", "dead_letters"}) {
    totals.add(name, count(job.total(name)));
  }
  JsonArray components;
  for (const Job::Component& each : job.components) components.add(component_json(job, each));
  JsonArray workers;
  for (std::size_t at = 0; at < job.workers.size(); ++at) workers.add(worker_json(job, at));

  JsonObject object;
  object.add("topology", job.name).add("worker", job.own_worker);
  object.add("dead_letter_file", job.dead_letter_file).add("now", rates).add("totals", totals);
  return object.add("components", components).add("workers", workers);
}

}  // namespace

std::string status_json(const std::optional<Job>& job, const Diagnosis& diagnosis,
                        const History& history, double time) {
  JsonObject status;
  status.add("time", time).add("state", diagnosis.state_name()).add("ready", diagnosis.ready());
  status.add("reason", diagnosis.reason);
  status.add("bottleneck",
             diagnosis.bottleneck ? Value{job->components[*diagnosis.bottleneck].name} : Value{});
  status.add("job", job ? Json{job_json(*job)} : Json{});
  status.add("errors", events_json(history.errors));
  status.add("dead_letters", events_json(history.dead_letters));
  return status.add("history", history_json(history)).text();
}

}  // namespace freshet::runtime
