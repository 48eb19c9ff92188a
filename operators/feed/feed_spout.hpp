#pragma once

#include <memory>

#include <freshet/operators/feed/feed_options.hpp>
#include <freshet/topology/spout.hpp>

namespace freshet {

/// Polls a JSON feed for what has changed, and emits each item while the reply is still arriving.
///
///     builder.spout<FeedSpout>("shop", FeedOptions{
///         .url = "https://shop.example/export",
///         .since_parameter = "since",
///         .layout = {.items = "changes", .document = "product", .cursor = "until"}});
///     builder.bolt<EsIndexBolt>("index", es, DefaultEsTupleMapper{"products"}).from("shop");
///
/// It emits the `source`, `id` and `action` of a `Record`, and has one task. The cursor is its
/// checkpoint, which moves once a round is read to its end and acked. See docs/feeds.md.
class FeedSpout final : public Spout {
 public:
  /// Throws `ConfigError` for options that cannot work.
  explicit FeedSpout(FeedOptions options);
  ~FeedSpout() override;

  [[nodiscard]] SpoutDeclaration declare() const override;
  void open(SpoutContext& context) override;
  Next next(SpoutEmitter& out) override;
  void ack(Value message_id) override;
  void describe(const Tuple& record, DeadLetter& letter) const override;
  void close() override;

 private:
  class Task;

  FeedOptions options_;
  std::unique_ptr<Task> task_;
};

}  // namespace freshet
