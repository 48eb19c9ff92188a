#pragma once

#include <concepts>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include <freshet/cli/pipeline/steps.hpp>
#include <freshet/cli/subcommand.hpp>

namespace freshet::cli {

/// The types that a pipeline file can name, and the subcommands that take such a file.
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
  Types<SourceWrapper> source_wrappers;
  Types<Subcommand> subcommands;

  /// The types that come with Freshet.
  static Registry standard();

  /// Adds a type in the role that it derives from, in place of any of that role and name.
  template <class Type>
  void add(std::string name) {
    const auto make = [] { return std::make_unique<Type>(); };
    if constexpr (std::derived_from<Type, Source>) {
      sources.insert_or_assign(std::move(name), make);
    } else if constexpr (std::derived_from<Type, Transform>) {
      transforms.insert_or_assign(std::move(name), make);
    } else if constexpr (std::derived_from<Type, SourceWrapper>) {
      source_wrappers.insert_or_assign(std::move(name), make);
    } else if constexpr (std::derived_from<Type, Subcommand>) {
      subcommands.insert_or_assign(std::move(name), make);
    } else {
      sinks.insert_or_assign(std::move(name), make);
    }
  }
};

}  // namespace freshet::cli
