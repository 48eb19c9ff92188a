#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <freshet/operators/elasticsearch/percolate/search.hpp>
#include <freshet/operators/elasticsearch/query/question_batch.hpp>

namespace freshet::elasticsearch {

/// The question for one document's matches.
struct Percolation : Question {
  std::string index;
  std::string source;  ///< As the mapper gave it.
  Value::Kind source_kind = Value::Kind::json;

  Page page;                  ///< The next to ask for.
  std::size_t search_size{};  ///< How many documents its search may have.
  bool doubted = false;       ///< It has been in a search that failed.

  std::vector<const Hit*> matches;  ///< Once answered, in order and without repeats.
  std::vector<std::shared_ptr<const std::vector<Hit>>> pages;  ///< What those point into.
};

/// Documents for any indices, sent as one `_msearch` with many documents in each search.
///
/// One bad document fails its whole search, and is not named. So the documents of a failed search
/// go again in smaller ones, with a control that tells a bad document from a bad index.
class PercolateBatch final : public QuestionBatch {
 public:
  PercolateBatch(const SearchWriter& writer, SearchReader& reader, HeldInputs& held,
                 std::size_t budget)
      : QuestionBatch{held, budget}, writer_{writer}, reader_{reader} {}

 private:
  struct Search {
    std::vector<std::size_t> members;    // among the items that were sent; none for a control
    std::optional<std::size_t> control;  // among the searches
  };

  std::shared_ptr<const std::string> body_of(std::span<const Item> sent) override;
  std::expected<void, std::string> read(const HttpResponse& response, std::span<Item> sent,
                                        Attempt attempt) override;
  Verdict judge_oversized(const Item& item) override;

  void group(std::span<const Item> sent);
  void take_page(Item& item, const SearchResult& result, std::size_t slot);
  void take_failure(const Search& search, std::span<Item> sent, const SearchFailure& failure,
                    const SearchOutcome* control);

  const SearchWriter& writer_;
  SearchReader& reader_;
  std::vector<Search> searches_;  // of the request in flight
};

/// What a failure means when no document is to blame for it.
Verdict judge_index_failure(SearchFailure::Kind kind);

}  // namespace freshet::elasticsearch
