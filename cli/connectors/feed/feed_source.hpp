#pragma once

#include <memory>

#include <freshet/cli/pipeline/registry.hpp>
#include <freshet/operators/feed/feed_options.hpp>

namespace freshet::cli {

/// The keys of a feed, other than its URL and its credentials.
void declare_feed(Options& add, FeedOptions& feed, bool& mirror);

/// A source that is ready as it is, and polls as `feed` says.
std::shared_ptr<const Source> feed_source(FeedOptions feed, bool mirror);

void add_rivers(Registry& registry);
void add_feed(Registry& registry);

}  // namespace freshet::cli
