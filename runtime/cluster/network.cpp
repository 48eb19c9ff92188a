#include <freshet/runtime/cluster/network.hpp>

#include <algorithm>
#include <format>
#include <future>
#include <limits>
#include <utility>

#include <freshet/runtime/cluster/end_record.hpp>
#include <freshet/runtime/cluster/ending.hpp>
#include <freshet/runtime/cluster/frame_check.hpp>
#include <freshet/runtime/cluster/links.hpp>
#include <freshet/runtime/cluster/wire_report.hpp>
#include <freshet/runtime/describe_plan.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::runtime {
namespace {

using namespace std::chrono_literals;

constexpr std::uint32_t protocol_version = 1;
/// A restarted source skips this many epochs past the highest that its peers know of, since frames
/// of a still higher one may be on their way between them.
constexpr std::uint32_t epoch_margin = 1024;
constexpr int heartbeats_per_silence_limit = 8;

Frame frame_between(TaskId from, TaskId to) {
  Frame frame;
  frame.header.set_from(from);
  frame.header.set_to(to);
  return frame;
}

}  // namespace

class Network::Thread final : public Links::Listener {
 public:
  explicit Thread(Worker& worker)
      : worker_{worker},
        plan_{worker.plan()},
        cluster_{worker.options().cluster},
        news_{worker.peer_news()},
        facts_{plan_facts(plan_, cluster_.workers)},
        links_{worker.context(), cluster_, *this},
        record_{worker.options(), facts_},
        ending_{cluster_.worker, plan_.workers(), record_.read()},
        check_{plan_, cluster_.worker},
        peers_(plan_.workers()),
        statuses_(plan_.workers()),
        first_epochs_(plan_.tasks().size()),
        done_{std::async(std::launch::async, [this] { run(); })} {}

  bool await_end(std::chrono::milliseconds patience) {
    return done_.wait_for(patience) == std::future_status::ready;
  }

  Report finish() {
    done_.get();
    Report own = worker_.report(true);
    if (!ending_.result()) return own;
    // As late as can be: a worker that is killed after this would wait for a job that is over.
    if (ending_.decided()) record_.write(std::nullopt);
    return from_wire(*ending_.result(), std::move(own), cluster_.worker, cluster_.workers);
  }

 private:
  struct Peer {
    bool linked_before = false;
    bool written_off = false;
    std::vector<Frame> early;  // waiting for the first link, and bounded by credit
    std::string status_sent;
    Clock::time_point heartbeat_at;
    Clock::time_point away_since = Clock::now();
    Clock::time_point complain_at = away_since + 2s;
  };

  void run() {
    try {
      while (!ending_.result() && !refused_) turn();
    } catch (...) {
      worker_.record_error({}, std::current_exception());
    }
    worker_.abort();
    worker_.network_mailbox().close();
    links_.close();
  }

  void turn() {
    links_.wait(worker_.network_mailbox().reader(), 100ms);
    links_.serve();
    // Read first, so that tasks are only said to have ended after their last frames are sent.
    const Progress progress = worker_.progress();
    std::vector<Frame> frames;
    worker_.network_mailbox().receive(frames, {});
    for (Frame& frame : frames) forward(std::move(frame));

    const Clock::time_point now = Clock::now();
    const auto own_report = [&] { return to_wire(worker_.report(true), cluster_.worker); };
    ending_.step(progress, own_report, statuses_, now);
    record_.write(ending_.record());
    if (ending_.halted()) worker_.abort();
    if (!progress.started && ending_.may_start(statuses_)) {
      log::info("worker {} is linked to all of its peers", cluster_.worker);
      started_ = true;
      worker_.allow_start(first_epochs_);
    }
    if (ending_.closing() && progress.started) worker_.allow_close();
    bool missing = false;
    for (std::size_t peer = 0; peer < peers_.size(); ++peer) {
      if (peer == cluster_.worker) continue;
      tend(peer, now);
      missing = missing || !links_.is_up(peer);
    }
    worker_.set_misses_a_peer(missing);
    send_sample();
  }

  void send_sample() {
    std::string sample = news_.take_own_sample();
    if (sample.empty()) return;
    wire::Envelope envelope;
    envelope.set_sample(std::move(sample));
    if (envelope.ByteSizeLong() > largest_message) return;  // it would cost the link
    for (std::size_t peer = 0; peer < peers_.size(); ++peer) {
      if (news_.link(peer).wants_samples.get()) links_.send(peer, envelope);
    }
  }

  void tend(std::size_t index, Clock::time_point now) {
    Peer& peer = peers_[index];
    const std::optional<wire::Status>& heard = statuses_[index];
    if (ending_.closing() &&
        (!links_.is_up(index) ||
         (heard && (heard->written_off() || heard->phase() >= wire::CLOSED)))) {
      write_off(index);
    }
    if (!links_.is_up(index)) {
      if (now < peer.complain_at) return;
      peer.complain_at = now + 15s;
      log::warn(
          "waiting for {}, away for {} s{}", name_of(index), (now - peer.away_since) / 1s,
          peer.linked_before ? "" : ": it is not running, cannot be reached, or has another key");
      return;
    }
    wire::Envelope envelope;
    *envelope.mutable_status() = ending_.status_for(index);
    envelope.mutable_status()->set_written_off(peer.written_off);
    wire::Status news = envelope.status();
    news.clear_report();  // it changes only along with something else
    const std::string flags = news.SerializeAsString();
    if (std::exchange(peer.status_sent, flags) == flags && now < peer.heartbeat_at) return;
    peer.heartbeat_at = now + cluster_.silence_limit / heartbeats_per_silence_limit;
    links_.send(index, envelope);
  }

  void forward(Frame frame) {
    const std::size_t index = plan_.worker_of(frame.header.to());
    Peer& peer = peers_[index];
    if (peer.written_off) {
      if (frame.header.has_data() || frame.header.has_control()) {
        restore_credit(frame.header.from(), frame.header.to());
      }
    } else if (peer.linked_before) {
      news_.link(index).bytes_sent.add(frame.tuples.size());
      links_.send(index, std::move(frame));  // if this is lost, the next link brings a rewind
    } else {
      peer.early.push_back(std::move(frame));
    }
  }

  /// Calls `visit(from, to)` for each channel from a task of one worker to a task of another.
  void for_each_channel(std::size_t from_worker, std::size_t to_worker, auto visit) const {
    for (TaskId to = 0; to < plan_.tasks().size(); ++to) {
      for (const TaskId from : plan_.senders(to)) {
        if (plan_.worker_of(from) == from_worker && plan_.worker_of(to) == to_worker)
          visit(from, to);
      }
    }
  }

  void restore_credit(TaskId sender, TaskId receiver) {
    Frame credit = frame_between(receiver, sender);
    credit.header.mutable_credit()->set_bytes(std::numeric_limits<std::uint64_t>::max());
    worker_.send(std::move(credit));
  }

  void restore_all_credit(std::size_t peer) {
    for_each_channel(cluster_.worker, peer,
                     [&](TaskId from, TaskId to) { restore_credit(from, to); });
  }

  /// While closing, all records are done, so the tasks here can end as if the peer's had.
  void write_off(std::size_t peer) {
    if (std::exchange(peers_[peer].written_off, true)) return;
    restore_all_credit(peer);
    for_each_channel(peer, cluster_.worker, [&](TaskId from, TaskId to) {
      Frame end = frame_between(from, to);
      end.header.mutable_control()->set_kind(wire::Control::END);
      worker_.send(std::move(end));
    });
  }

  /// Has every source rewind whose records or acks may cross the link to `peer`.
  void rewind_sources(std::size_t peer) {
    if (worker_.chains().empty()) return;
    for (TaskId task = 0; task < plan_.tasks().size(); ++task) {
      if (!plan_.is_source_for(task, peer) || !plan_.is_source_for(task, cluster_.worker)) continue;
      Frame note = frame_between(plan_.chains()[worker_.chains().front()].front(), task);
      note.header.mutable_notes()->add_notes()->set_kind(wire::Note::LINK_LOST);
      worker_.send(std::move(note));
    }
  }

  [[nodiscard]] wire::Hello hello_for(std::size_t peer) const override {
    wire::Hello hello;
    hello.set_protocol(protocol_version);
    hello.set_worker(static_cast<std::uint32_t>(cluster_.worker));
    hello.mutable_plan()->Add(facts_.begin(), facts_.end());
    hello.set_linked_before(peer < peers_.size() && peers_[peer].linked_before);
    for (TaskId task = 0; const std::uint32_t seen : worker_.highest_epochs()) {
      // A source that starts anew must get past what is distrusted here too, seen or not.
      const bool own = plan_.worker_of(task) == cluster_.worker;
      hello.add_epochs(own ? seen : std::max(seen, first_epochs_[task]));
      ++task;
    }
    hello.set_wants_samples(worker_.options().status != nullptr);
    return hello;
  }

  [[nodiscard]] std::string difference_to(const wire::Hello& hello) const {
    if (hello.protocol() != protocol_version) {
      return std::format("it speaks protocol {}, and this one {}", hello.protocol(),
                         protocol_version);
    }
    const auto [ours, theirs] = std::ranges::mismatch(facts_, hello.plan());
    if (ours == facts_.end() && theirs == hello.plan().end()) return {};
    const auto quote = [](auto fact, auto end) {
      if (fact == end) return std::string{"nothing more"};
      return std::format(R"("{}")",
                         fact->substr(std::min(fact->find_first_not_of(' '), fact->size())));
    };
    return std::format("it has {} where this one has {}", quote(theirs, hello.plan().end()),
                       quote(ours, facts_.end()));
  }

  bool accepts(const wire::Hello& hello) override {
    const std::string difference = difference_to(hello);
    if (difference.empty()) return std::cmp_equal(hello.epochs_size(), plan_.tasks().size());
    const std::string message = std::format(
        "worker {} does not match: {}; start all with the same program, topology and --workers",
        hello.worker(), difference);
    // A job that is running is not ended by a stranger to it.
    if (started_) {
      log::error("{}", message);
    } else {
      worker_.record_error({}, std::make_exception_ptr(ConfigError{message}));
      refused_ = true;
    }
    return false;
  }

  void link_up(std::size_t index, const wire::Hello& hello) override {
    Peer& peer = peers_[index];
    const bool resumed = std::exchange(peer.linked_before, true) || hello.linked_before();
    peer.heartbeat_at = {};
    news_.link(index).up.set(true);
    news_.link(index).wants_samples.set(hello.wants_samples());
    for (Frame& frame : std::exchange(peer.early, {})) forward(std::move(frame));
    if (!resumed) return;

    if (started_)
      log::info("{} is back after {} s", name_of(index), (Clock::now() - peer.away_since) / 1s);
    for (TaskId task = 0; task < plan_.tasks().size() && !started_; ++task) {
      const std::uint32_t known = hello.epochs(static_cast<int>(task));
      std::uint32_t& first = first_epochs_[task];
      if (plan_.worker_of(task) == cluster_.worker) first = std::max(first, known + epoch_margin);
      // An earlier life of this worker may have had a part of the source's present epoch.
      if (plan_.worker_of(task) == index && plan_.is_source_for(task, cluster_.worker)) {
        first = std::max(first, known + 1);
      }
    }
    restore_all_credit(index);
    rewind_sources(index);
  }

  void link_down(std::size_t index, std::string_view why) override {
    statuses_[index].reset();
    news_.link(index).up.set(false);
    news_.link(index).losses.add();
    peers_[index].away_since = Clock::now();
    peers_[index].complain_at = peers_[index].away_since + 10s;
    if (ending_.closing()) write_off(index);
    if (!ending_.decided()) log::warn("lost {}: {}", name_of(index), why);
  }

  void received(std::size_t peer, wire::Status status) override {
    statuses_[peer] = std::move(status);
  }

  void received(std::size_t peer, Frame frame) override {
    check_(frame, peer);
    news_.link(peer).bytes_received.add(frame.tuples.size());
    if (!peers_[peer].written_off) worker_.send(std::move(frame));
  }

  void received_sample(std::size_t peer, std::string sample) override {
    news_.set_sample_of(peer, std::move(sample));
  }

  [[nodiscard]] std::string name_of(std::size_t peer) const {
    return std::format("worker {} at {}", peer, cluster_.workers[peer]);
  }

  Worker& worker_;
  const Plan& plan_;
  const ClusterOptions& cluster_;
  PeerNews& news_;
  std::vector<std::string> facts_;
  Links links_;
  EndRecord record_;
  Ending ending_;
  FrameCheck check_;
  std::vector<Peer> peers_;
  std::vector<std::optional<wire::Status>> statuses_;
  std::vector<std::uint32_t> first_epochs_;
  bool started_ = false;
  bool refused_ = false;
  std::future<void> done_;
};

Network::Network(Worker& worker) : thread_{std::make_unique<Thread>(worker)} {}
Network::~Network() = default;
bool Network::await_end(std::chrono::milliseconds patience) { return thread_->await_end(patience); }
Report Network::finish() { return thread_->finish(); }

}  // namespace freshet::runtime
