#include <freshet/cli/connectors/feed/feed_source.hpp>

#include <utility>

#include <freshet/cli/access.hpp>
#include <freshet/cli/letter_spout.hpp>
#include <freshet/operators/feed/feed_keys.hpp>
#include <freshet/operators/feed/feed_spout.hpp>
#include <freshet/operators/feed/reply/item_reader.hpp>
#include <freshet/operators/feed/round.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet::cli {
namespace {

class FeedSource : public RevivingSource {
 public:
  [[nodiscard]] std::string id_field() const override { return feed().layout.id_field; }
  [[nodiscard]] bool picks_ids() const override { return true; }
  [[nodiscard]] bool rereadable() const override { return true; }

  [[nodiscard]] std::unique_ptr<Spout> make_spout(const SourceContext& context) const override {
    return std::make_unique<FeedSpout>(options_for(context));
  }

  [[nodiscard]] RevivedRecord revive(const DeadLetter& letter,
                                     const SourceContext& context) const override {
    const FeedLayout layout = options_for(context).layout;
    file::Block block;
    feed::ItemReader{layout}.read(letter.original, block);
    const file::Record& record = block.records.front();
    if (record.kind == file::Record::Kind::broken) throw BadRecord{std::string{record.note}};
    return {.source = Json::parse(record.text.empty() ? "{}" : record.text),
            .id = std::string{record.note},
            .deletes = record.kind == feed::deletion};
  }

  void check(const SourceContext& context) const override { feed::probe(options_for(context)); }

 private:
  [[nodiscard]] virtual FeedOptions feed() const = 0;

  [[nodiscard]] FeedOptions options_for(const SourceContext& context) const {
    FeedOptions options = feed();
    if (!context.id_field.empty()) options.layout.id_field = context.id_field;
    if (options.poll == Poll::forever && (context.once || context.scan)) {
      options.poll = Poll::until_caught_up;
    }
    return options;
  }
};

class FeedInFile final : public FeedSource {
 public:
  void declare(Options& add) override {
    add.text("url", "URL", feed_.url, "Where the feed is").required();
    declare_feed(add, feed_, mirror_);
    add.text("origins", "URL", origins_, "Where links and redirects may lead [anywhere]");
    declare_access(add, access_);
  }

  void validate() const override { feed().validate(); }
  [[nodiscard]] bool mirrors() const override { return mirror_; }

 private:
  [[nodiscard]] FeedOptions feed() const override {
    FeedOptions options = feed_;
    const Access access = access_of(access_);
    options.auth = access.auth;
    options.http = access.http;
    for (const std::string& origin : origins_) options.origins.push_back(Url::parse(origin).origin);
    return options;
  }

  FeedOptions feed_;
  std::vector<std::string> origins_;
  ConnectionFlags access_;
  bool mirror_ = true;
};

class GivenFeed final : public FeedSource {
 public:
  GivenFeed(FeedOptions feed, bool mirror) : feed_{std::move(feed)}, mirror_{mirror} {}

  [[nodiscard]] bool mirrors() const override { return mirror_; }

 private:
  [[nodiscard]] FeedOptions feed() const override { return feed_; }

  FeedOptions feed_;
  bool mirror_;
};

}  // namespace

void declare_feed(Options& add, FeedOptions& feed, bool& mirror) {
  for (const feed::Key& key : feed::keys()) {
    const auto read = [&feed, &key, first = true](const std::string& value) mutable {
      key.set(feed, value, std::exchange(first, false));
    };
    add.parsed(std::string{key.name}, "TEXT", read, std::string{key.help}).shape =
        key.is_list ? Option::Shape::list : Option::Shape::one;
  }
  add.boolean("mirror", mirror, "An item that a transform drops is deleted [true]");
  add.duration("timeout", feed.timeout, "For a reply's head, and each silence in its body [1m]");
  add.duration("max_retry_after", feed.max_retry_after, "The longest wait on request [10m]");
  add.size("max_item_size", feed.max_item_bytes, "A larger item is a dead letter [16MiB]");
  add.count("max_pages", feed.max_pages, 1, 10'000'000, "A round with more fails [100000]");
}

std::shared_ptr<const Source> feed_source(FeedOptions feed, bool mirror) {
  return std::make_shared<GivenFeed>(std::move(feed), mirror);
}

void add_feed(Registry& registry) {
  registry.add<FeedInFile>("feed");
  add_rivers(registry);
}

}  // namespace freshet::cli
