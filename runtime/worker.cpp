#include <freshet/runtime/worker.hpp>

#include <algorithm>
#include <format>
#include <utility>

#include <freshet/topology/state_files.hpp>

namespace freshet::runtime {
namespace {

constexpr int most_sockets = 16'384;

RunOptions with_defaults(RunOptions options, const std::string& topology) {
  if (options.state_dir.empty()) options.state_dir = default_state_dir();
  if (!options.checkpoints) options.checkpoints = file_checkpoints(options.state_dir);
  if (options.dead_letter_file.empty()) {
    options.dead_letter_file =
        options.state_dir / "dead-letters" / (state_file_name(topology) + ".ndjson");
  }
  return options;
}

}  // namespace

std::string message_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& exception) {
    return exception.what();
  } catch (...) {
    return "an exception that is no std::exception";
  }
}

Worker::Worker(const Topology& topology, RunOptions options)
    : plan_{topology, std::max<std::size_t>(options.cluster.workers.size(), 1)},
      options_{with_defaults(std::move(options), topology.name)},
      chains_{plan_.chains_of(options_.cluster.worker)},
      context_{has_peers() ? 1 : 0, most_sockets},
      network_mailbox_{has_peers() ? std::make_shared<Mailbox>(context_, "network") : nullptr},
      mailboxes_(plan_.chains().size(), network_mailbox_),
      statuses_(plan_.tasks().size()),
      chain_statuses_(plan_.chains().size()),
      peer_news_{plan_.workers()},
      dead_letters_{options_.dead_letter_file, options_.retry},
      may_close_{!has_peers()},
      may_start_{!has_peers()},
      first_epochs_(plan_.tasks().size()),
      highest_epochs_(plan_.tasks().size()) {
  for (const std::size_t chain : chains_) {
    mailboxes_[chain] = std::make_shared<Mailbox>(context_, std::format("chain-{}", chain));
    if (plan_.component_of(plan_.chains()[chain].front()).is_spout()) ++busy_spouts_;
  }
}

Worker::~Worker() {
  // A poster may keep a mailbox alive, and the context waits for every socket to be closed.
  for (const std::shared_ptr<Mailbox>& mailbox : mailboxes_) mailbox->close();
}

void Worker::send(Frame frame) {
  const std::size_t chain = plan_.tasks()[frame.header.to()].chain;
  mailboxes_[chain]->send(std::move(frame));
}

void Worker::await_prepared() {
  std::unique_lock lock{mutex_};
  ++prepared_;
  wake_network();
  changed_.notify_all();
  changed_.wait(lock, abort_token(), [&] { return may_start_ && prepared_ == chains_.size(); });
}

void Worker::allow_start(std::vector<std::uint32_t> first_epochs) {
  const std::scoped_lock lock{mutex_};
  first_epochs_ = std::move(first_epochs);
  may_start_ = true;
  changed_.notify_all();
}

std::uint32_t Worker::first_epoch(TaskId source) const {
  const std::scoped_lock lock{mutex_};
  return first_epochs_[source];
}

void Worker::note_epoch(TaskId source, std::uint32_t epoch) {
  const std::scoped_lock lock{mutex_};
  highest_epochs_[source] = std::max(highest_epochs_[source], epoch);
}

std::vector<std::uint32_t> Worker::highest_epochs() const {
  const std::scoped_lock lock{mutex_};
  return highest_epochs_;
}

void Worker::note_spout_ready(bool input_ended) {
  const std::scoped_lock lock{mutex_};
  --busy_spouts_;
  unfinished_ = unfinished_ || !input_ended;
  wake_network();
}

void Worker::allow_close() {
  if (!may_close_.exchange(true)) wake_all();
}

Progress Worker::progress() const {
  const std::scoped_lock lock{mutex_};
  const bool prepared = may_start_ && prepared_ == chains_.size();
  const bool ready = prepared && busy_spouts_ == 0;
  return {.started = may_start_,
          .prepared = prepared,
          .ready = ready,
          .input_ended = ready && !unfinished_,
          .stopping = stopping_,
          .ended = ended_ == chains_.size(),
          // A spout's own error lets what it has read be finished first.
          .failed = failure_ != Report::Outcome::running && (ready || aborted())};
}

void Worker::stop() {
  stopping_ = true;
  drain();
}

void Worker::wake_network() {
  if (network_mailbox_) network_mailbox_->wake();
}

void Worker::thread_ended() {
  const std::scoped_lock lock{mutex_};
  ++ended_;
  wake_network();
  changed_.notify_all();
}

bool Worker::await_threads(Clock::duration patience) {
  std::unique_lock lock{mutex_};
  return changed_.wait_for(lock, patience, [&] { return ended_ == chains_.size(); });
}

void Worker::drain() {
  if (!draining_.exchange(true)) wake_all();
}

void Worker::abort() {
  if (abort_.request_stop()) wake_all();
}

void Worker::wake_all() {
  for (const std::size_t chain : chains_) mailboxes_[chain]->wake();
  wake_network();
}

void Worker::record_error(std::string_view who, const std::exception_ptr& error) {
  const std::scoped_lock lock{mutex_};
  if (failure_ != Report::Outcome::running) return;
  failure_ = is_a<ConfigError>(error) ? Report::Outcome::misconfigured : Report::Outcome::failed;
  error_ = who.empty() ? message_of(error) : std::format("{}: {}", who, message_of(error));
}

Report Worker::report(bool ended) const {
  Report report{.elapsed = Clock::now() - started_, .earlier_dead_letters = earlier_dead_letters_};
  for (const Topology::Component& component : plan_.topology().components) {
    report.components.push_back({.name = component.name, .tasks = component.parallelism});
  }
  for (std::size_t task = 0; task < statuses_.size(); ++task) {
    statuses_[task].add_to(report.components[plan_.tasks()[task].component]);
  }
  report.earlier_dead_letters += report.total("earlier_dead_letters");  // of transactional streams
  if (dead_letters_.used() || report.earlier_dead_letters > 0) {
    report.dead_letter_file = options_.dead_letter_file;
  }
  if (!ended) return report;

  const std::scoped_lock lock{mutex_};
  report.error = error_;
  report.outcome = unfinished_ ? Report::Outcome::stopped : Report::Outcome::finished;
  if (failure_ != Report::Outcome::running) report.outcome = failure_;
  return report;
}

}  // namespace freshet::runtime
