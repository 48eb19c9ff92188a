#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include <freshet/cli/pipeline/steps.hpp>
#include <freshet/operators/sql/lookup_bolt.hpp>

namespace freshet::cli {

/// The keys for batches and the cache, which `join`, `map` and plugins share.
class AssemblyKeys {
 public:
  void declare(Options& add);

  [[nodiscard]] Effects effects(const std::string& into) const;
  [[nodiscard]] sql::AssemblyOptions options(const TransformContext& context) const;
  [[nodiscard]] sql::CacheOptions cache(const TransformContext& context) const;

 private:
  sql::AssemblyOptions options_;
  std::optional<std::chrono::milliseconds> cache_age_;
  std::optional<std::size_t> cache_size_;
};

/// The base of a transform that looks up `key` and puts the answer `into` a field. A subclass that
/// has keys of its own declares them after calling this `declare`.
class LookupStep : public Transform {
 public:
  void declare(Options& add) override;
  void validate() const override { std::ignore = into(); }
  [[nodiscard]] Effects effects() const override { return assembly_.effects(into()); }

 protected:
  [[nodiscard]] sql::LookupFields fields(const TransformContext& context) const;
  [[nodiscard]] sql::AssemblyOptions options(const TransformContext& context) const {
    return assembly_.options(context);
  }

 private:
  [[nodiscard]] std::string into() const;

  sql::LookupFields fields_;
  AssemblyKeys assembly_;
};

void declare_batches(Options& add, sql::BatchOptions& batch);

}  // namespace freshet::cli
