#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include <freshet/operators/elasticsearch/es_lookup_bolt.hpp>
#include <freshet/operators/elasticsearch/lookup/lookup_cache.hpp>
#include <freshet/operators/elasticsearch/lookup/mget.hpp>
#include <freshet/operators/elasticsearch/query/query_task.hpp>

namespace freshet::elasticsearch {

/// One task of an `EsLookupBolt`. What it is given by reference must outlive it.
class LookupTask final : public QueryTask {
 public:
  LookupTask(const EsConfig& config, const EsLookupOptions& options,
             const ElasticsearchGetRequest& request, const EsLookupResultOutput& output,
             BoltContext& context);

 private:
  class MgetBatch;

  std::shared_ptr<Question> ask(const Tuple& input) override;
  std::unique_ptr<QuestionBatch> make_batch(HeldInputs& held, std::size_t budget) override;
  void emit(const Tuple& input, const Question& answered, EsRows& rows) override;

  void try_index();
  std::shared_ptr<Lookup> reusable(std::string_view key);
  void closed(const Lookup& lookup);

  const ElasticsearchGetRequest& request_;
  const EsLookupResultOutput& output_;
  BoltContext& context_;
  std::string fixed_index_;
  Route route_;
  MgetReader reader_;
  LookupCache cache_;
  std::unordered_map<std::string_view, std::shared_ptr<Lookup>> open_;  // the latest of each key
  Counter& found_;
  Counter& not_found_;
  Counter& fetched_;
  Counter& cache_hits_;
  std::string key_, index_, type_, id_, routing_;  // scratch
};

}  // namespace freshet::elasticsearch
