#pragma once

#include <concepts>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include <freshet/cli/pipeline/steps.hpp>

namespace freshet::cli {

/// The types that a pipeline file can name.
///
///     Registry registry = Registry::standard();
///     registry.add<Redact>("redact");
///     return run_command(argc, argv, registry);
struct Registry {
  template <class Role>
  using Types = std::map<std::string, std::function<std::unique_ptr<Role>()>, std::less<>>;

  Types<Source> sources;
  Types<Transform> transforms;
  Types<Sink> sinks;

  /// The types that come with Freshet.
  static Registry standard();

  /// Adds a `Source`, `Transform` or `Sink`, in place of any of that role and name.
  template <std::derived_from<Step> Type>
  void add(std::string name) {
    const auto make = [] { return std::make_unique<Type>(); };
    if constexpr (std::derived_from<Type, Source>) {
      sources.insert_or_assign(std::move(name), make);
    } else if constexpr (std::derived_from<Type, Transform>) {
      transforms.insert_or_assign(std::move(name), make);
    } else {
      sinks.insert_or_assign(std::move(name), make);
    }
  }
};

}  // namespace freshet::cli
