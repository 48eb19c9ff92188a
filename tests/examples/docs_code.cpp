// Compiles the C++ blocks of docs/, after declaring what they take for granted. Nothing links it.

#include <docs_includes.inc>
#include <gtest/gtest.h>

#include <freshet/cli/command.hpp>
#include <freshet/freshet.hpp>
#include <freshet/operators/sql/lookup_bolt.hpp>
#include <freshet/operators/sql/sync/sql_spout.hpp>
#include <freshet/operators/sql/sync/sync_mapper.hpp>
#include <freshet/topology/bolt_harness.hpp>

namespace freshet::docs {

using namespace std::chrono_literals;

// NOLINTBEGIN(misc-use-internal-linkage): there, what is only declared would have to be defined
/// The blocks are compiled as members of this, or of a class derived from it.
struct Surroundings {
  struct AnyBolt : Bolt {
    explicit AnyBolt(const auto&... /*arguments*/) {}
    void execute(const Tuple& input, Emitter& out) override;
  };
  struct OrderSpout : Spout {
    explicit OrderSpout(const std::string& database_url);
    [[nodiscard]] SpoutDeclaration declare() const override;
    Next next(SpoutEmitter& out) override;
  };
  struct Redact : cli::Transform {
    [[nodiscard]] cli::Effects effects() const override;
    [[nodiscard]] std::unique_ptr<Bolt> make_bolt(
        const cli::TransformContext& context) const override;
  };
  using CountBolt = AnyBolt;
  using MyBolt = AnyBolt;
  using SumEachSecond = AnyBolt;
  using AlertMapper = DefaultEsTupleMapper;

  static void notify(Value match);
  static void complain(std::string_view reason);
  static std::optional<Json> read_row(std::int64_t row);
  static std::vector<Json> ask_warehouse(std::span<const JsonView> keys);
  static std::unique_ptr<Bolt> make_ingredients_join();

  int argc;
  char** argv;
  int constructor;
  int arguments;
  TopologyBuilder builder;
  Stream stream;
  EsConfig es;
  DefaultEsTupleMapper mapper;
  std::string id;
  std::string json;
  std::string database_url;
  Tuple order;
};

struct InBolt : Bolt {
  std::int64_t sum_ = 0;       // NOLINT(readability-identifier-naming): as in a bolt of one's own
  std::vector<Receipt> held_;  // NOLINT(readability-identifier-naming)
};

// NOLINTEND(misc-use-internal-linkage)

#include <docs_blocks.inc>

}  // namespace freshet::docs
