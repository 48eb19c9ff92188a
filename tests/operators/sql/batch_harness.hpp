#pragma once

#include <chrono>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <freshet/tests/support/eventually.hpp>
#include <freshet/topology/bolt_harness.hpp>
#include <freshet/topology/record.hpp>

namespace freshet::testing {

/// Feeds records to a bolt that works on a thread of its own, and waits for their fates.
class BatchHarness : public BoltHarness {
 public:
  explicit BatchHarness(std::unique_ptr<Bolt> bolt)
      : BoltHarness{std::move(bolt), record_fields()} {}

  /// The record has `document` as its source, unless that is empty.
  std::size_t add(std::string_view document, Record record = {}) {
    const Json source = document.empty() ? Json{} : Json::parse(document);
    return feed((document.empty() ? record : record.with_source(source)).values());
  }

  void await(const std::function<bool()>& done) {
    idle();
    while (!done()) {
      if (!await_post(default_patience))
        throw std::runtime_error{"the bolt is stuck: " + waiting()};
    }
  }

  /// Returns the documents that were emitted since the last call.
  std::vector<std::string> settle() {
    await([this] { return inputs(Fate::held).empty(); });
    std::vector<std::string> documents;
    for (; seen_ < emitted().size(); ++seen_)
      documents.push_back(emitted()[seen_].tuple["source"].to_string());
    return documents;
  }

  std::vector<std::string> process(const std::vector<std::string>& documents,
                                   const Record& record = {}) {
    for (const std::string& document : documents) add(document, record);
    return settle();
  }

 private:
  std::size_t seen_ = 0;
};

}  // namespace freshet::testing
