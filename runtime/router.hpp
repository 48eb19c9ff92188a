#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <freshet/runtime/claims.hpp>
#include <freshet/runtime/outbox.hpp>

namespace freshet::runtime {

class BoltTask;
class Executor;

/// Takes one task's tuples and control frames to its subscribers: by a call to a chained task, or
/// through an outbox.
class Router {
 public:
  Router(Executor& executor, TaskId sender) : executor_{executor}, sender_{sender} {}

  /// Once the executor has all of its tasks.
  void connect();

  /// `tuple` borrows `values`.
  inline void route(std::size_t stream, const Tuple& tuple, Values values, Claim& claim,
                    std::optional<std::size_t> task);
  [[nodiscard]] bool has_subscribers(std::size_t stream) const { return !routes_[stream].empty(); }
  [[nodiscard]] std::vector<TaskId> last_receivers(std::size_t stream) const;
  /// Whether an outbox below is out of credit, or a chained task below is full.
  [[nodiscard]] bool is_held_up() const;
  /// Throws `ConfigError` unless `task` is given for a direct stream, and only for one.
  void check_direct(std::size_t stream, std::optional<std::size_t> task) const;

  /// To each task that subscribes to `stream`, or to any.
  void broadcast(const wire::Control& control, std::optional<std::size_t> stream = std::nullopt);
  void broadcast(wire::Control::Kind kind, std::optional<std::size_t> stream = std::nullopt);

 private:
  /// In place of an empty `std::optional`, whose flag stalls the core when it is passed on.
  static constexpr std::size_t any_task = SIZE_MAX;

  struct Receiver {
    BoltTask* chained = nullptr;
    Outbox* outbox = nullptr;
    TaskId task = 0;
    friend bool operator==(Receiver, Receiver) = default;
  };

  /// One subscription.
  struct Route {
    std::vector<Receiver> receivers;
    std::uint32_t input;
    bool plain;  ///< Every tuple goes to the first receiver, as it is.
    Grouping::Kind kind;
    std::size_t bolt;
    std::optional<std::size_t> branch;  ///< At a fork whose branches may meet again.
    std::vector<std::size_t> key_fields;
    std::unique_ptr<CustomGrouping> custom;
    std::size_t turn;
    std::vector<std::uint64_t> loads;
    std::vector<std::size_t> chosen{0};  ///< The receivers of the last tuple.
  };

  void route_to_all(std::size_t stream, const Tuple& tuple, Values values, Claim& claim,
                    std::size_t task);
  void add_route(std::size_t bolt, std::size_t input);
  void distribute(Route& route, const Tuple& tuple, Values values, Claim& claim, std::size_t task);
  static std::size_t choose_one(Route& route, Values values, std::size_t task);
  void choose_many(Route& route, const Tuple& tuple, Claim& claim);

  Executor& executor_;
  TaskId sender_;
  // Set if all of the default stream goes to one task, which spares each tuple the tables.
  Receiver only_receiver_;
  std::uint32_t only_input_ = 0;
  std::vector<std::vector<Route>> routes_;  // by stream
  std::vector<Receiver> bystanders_;
};

}  // namespace freshet::runtime
