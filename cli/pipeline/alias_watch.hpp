#pragma once

#include <functional>
#include <stop_token>
#include <thread>

#include <freshet/operators/elasticsearch/es_alias.hpp>

namespace freshet::cli {

/// Looks at an alias twice a second, and requests a stop once a run no longer fits what it sees.
class AliasWatch {
 public:
  using Test = std::function<bool(const EsAlias::View&)>;

  /// `alias` must outlive it.
  AliasWatch(const EsAlias& alias, Test outdated);

  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }
  /// Ends the watch, and looks once more unless the run is known to be outdated.
  bool finish();

 private:
  void look(const std::stop_token& stop);

  const EsAlias& alias_;
  Test outdated_;
  std::stop_source source_;
  std::jthread thread_;
};

}  // namespace freshet::cli
