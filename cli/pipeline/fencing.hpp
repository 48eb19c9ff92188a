#pragma once

#include <memory>
#include <string>

#include <freshet/cli/pipeline/steps.hpp>
#include <freshet/operators/elasticsearch/es_fence.hpp>

namespace freshet::cli {

struct PipelineJob;

/// A source whose broker decides who reads, and so what an old process has to fear.
class BrokeredSource {
 public:
  BrokeredSource() = default;
  BrokeredSource(const BrokeredSource&) = delete;
  BrokeredSource& operator=(const BrokeredSource&) = delete;
  virtual ~BrokeredSource() = default;

  /// Null if the order of its messages does not matter.
  [[nodiscard]] virtual std::shared_ptr<EsFence> fence(const SourceContext& context,
                                                       const TakeoverOptions& takeover) const = 0;
};

/// A flow whose sink should write through `fence`, if there is one.
class FencedFlow : public Flow {
 public:
  [[nodiscard]] virtual std::shared_ptr<EsFence> fence() const = 0;
};

/// Null if a late write by an old process of `job` could do no harm. It connects to nothing.
std::shared_ptr<EsFence> fence_for(const PipelineJob& job, const std::string& index);

}  // namespace freshet::cli
