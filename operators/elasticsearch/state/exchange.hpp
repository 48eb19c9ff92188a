#pragma once

#include <cstddef>
#include <expected>
#include <functional>
#include <span>
#include <string>

#include <freshet/operators/elasticsearch/pump/pump_driver.hpp>
#include <freshet/operators/elasticsearch/state/inner_task.hpp>

namespace freshet::elasticsearch {

/// Sends a numbered list of items through a pump, and blocks until each is done or rejected.
class Exchange {
 public:
  struct Job {
    std::size_t items = 0;
    std::function<void(std::string& out, std::size_t item)> append;
    /// As `Batch::read`. An item's number is `first` plus its position.
    std::function<std::expected<void, std::string>(
        const HttpResponse& response, std::span<Batch::Item> sent, std::size_t first, Attempt)>
        read;
    std::function<void(std::size_t item, const std::string& reason)> reject;
  };

  Exchange(Route route, const PumpOptions& options, EsTransport& transport, InnerTask& task);

  /// It throws only when the run ends, and must then not be called again.
  void run(const Job& job);

 private:
  class JobBatch;

  void step();

  Route route_;
  InnerTask& task_;
  Pump pump_;
  PumpDriver driver_;
  const Job* job_ = nullptr;
  std::size_t added_ = 0;
  std::size_t finished_ = 0;
  std::string text_;
  std::string waiting_;
};

}  // namespace freshet::elasticsearch
