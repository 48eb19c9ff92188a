#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <freshet/topology/topology.hpp>

namespace freshet {

/// Where a task sits in the running topology, for an operator that must tell foreign code about it.
/// The contexts of the runtime implement it; that of the harness, which has no topology, does not.
class Wiring {
 public:
  Wiring() = default;
  Wiring(const Wiring&) = delete;
  Wiring& operator=(const Wiring&) = delete;
  virtual ~Wiring() = default;

  [[nodiscard]] virtual const Topology& topology() const = 0;
  /// The id, as in `Tuple::sender`, of a task of the component at that position in the topology.
  [[nodiscard]] virtual std::uint32_t task_id(std::size_t component, std::size_t index) const = 0;
  /// The tasks that got the last tuple that this task sent on the stream at that position.
  [[nodiscard]] virtual std::vector<std::uint32_t> last_receivers(std::size_t stream) const = 0;
  /// Whether a task below it is full. An operator that emits from callbacks should then pause.
  [[nodiscard]] virtual bool is_held_up() const = 0;
};

}  // namespace freshet
