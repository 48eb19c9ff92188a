#include <freshet/operators/elasticsearch/es_percolate_bolt.hpp>

#include <array>
#include <format>

#include <freshet/operators/elasticsearch/bulk/mapped_values.hpp>
#include <freshet/operators/elasticsearch/percolate/percolate_batch.hpp>
#include <freshet/operators/elasticsearch/query/query_task.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet {
namespace {

using namespace elasticsearch;

/// The server works on a request's searches side by side, so several are better than one huge one.
constexpr std::size_t documents_per_search = 1000;

JsonObject object_of(const EsMatch& match) {
  JsonObject object;
  object.add("index", match.index).add("id", match.id);
  if (match.score) object.add("score", *match.score);
  if (!match.fields.is_null()) object.add("fields", match.fields);
  return object;
}

Value source_of(const Percolation& asked) {
  if (asked.source_kind == Value::Kind::json) return JsonView::trusted(asked.source);
  return asked.source_kind == Value::Kind::text ? Value{asked.source} : Bytes{asked.source};
}

class PercolateTask final : public QueryTask {
 public:
  PercolateTask(const EsConfig& config, const EsPercolateOptions& options,
                const EsTupleMapper& mapper, const EsPercolateOutput& output, BoltContext& context)
      : QueryTask{config, options.query, context},
        options_{options},
        mapper_{mapper},
        output_{output},
        fixed_index_{mapper.fixed_index()},
        writer_{options},
        reader_{options},
        percolated_{context.counter("percolated")},
        matched_{context.counter("matches")} {
    if (!fixed_index_.empty()) try_index();
  }

 private:
  void try_index() {
    const auto control = std::make_shared<std::string>();
    writer_.append_control(*control, fixed_index_);
    const auto body = try_request({.method = HttpMethod::post,
                                   .path = route_.path,
                                   .body = control,
                                   .content_type = route_.content_type});
    if (!body) return;
    const auto outcomes = reader_.read(*body, std::array{0UZ});
    if (!outcomes || outcomes->front()) return;
    const auto& [kind, reason] = outcomes->front().error();
    if (kind != SearchFailure::Kind::missing && judge_index_failure(kind) != Verdict::mistake)
      return;
    throw ConfigError{std::format(
        R"(cannot percolate in index "{}": {}. It must exist and map "{}" as a percolator, as )"
        "EsPercolator::create does, and allow a page_size of {}",
        fixed_index_, reason, options_.field, options_.page_size)};
  }

  std::shared_ptr<Question> ask(const Tuple& input) override {
    const EsValue source = mapper_.source(input);
    const std::string_view document = document_text(source.value(), checker_);
    auto asked = std::make_shared<Percolation>();
    asked->index =
        fixed_index_.empty() ? index_named(mapper_.index(input).value(), name_) : fixed_index_;
    asked->source = source.value().data();
    asked->source_kind = source.value().kind();
    asked->page.size = options_.page_size;
    // In a search of several documents, a query has only its best score among them.
    asked->search_size = options_.scores ? 1 : documents_per_search;
    asked->question_bytes = sizeof(Percolation) + asked->index.size() + asked->source.size();
    submit(route_, document, asked);
    return asked;
  }

  std::unique_ptr<QuestionBatch> make_batch(HeldInputs& held, std::size_t budget) override {
    return std::make_unique<PercolateBatch>(writer_, reader_, held, budget);
  }

  void emit(const Tuple& input, const Question& answered, EsRows& rows) override {
    const auto& asked = static_cast<const Percolation&>(answered);
    matches_.clear();
    for (const Hit* hit : asked.matches) {
      matches_.emplace_back(hit->index, hit->id, hit->score, hit->fields.view());
    }
    output_.to_values(input, {.source = source_of(asked), .matches = matches_}, rows);
    percolated_.add();
    matched_.add(matches_.size());
  }

  const EsPercolateOptions& options_;
  const EsTupleMapper& mapper_;
  const EsPercolateOutput& output_;
  std::string fixed_index_;
  Route route_ = msearch_route();
  SearchWriter writer_;
  SearchReader reader_;
  JsonChecker checker_;
  Counter& percolated_;
  Counter& matched_;
  std::string name_;
  std::vector<EsMatch> matches_;
};

}  // namespace

Json EsMatch::to_json() const { return Json{object_of(*this).view()}; }

void DefaultEsPercolateOutput::to_values(const Tuple& /*input*/, const EsPercolateResult& result,
                                         EsRows& rows) const {
  for (const EsMatch& match : result.matches) rows.emit({result.source, object_of(match)});
}

EsPercolateBolt::EsPercolateBolt(EsConfig config, EsPercolateOptions options,
                                 std::unique_ptr<EsTupleMapper> mapper,
                                 std::unique_ptr<EsPercolateOutput> output)
    : config_{std::move(config)},
      options_{std::move(options)},
      mapper_{std::move(mapper)},
      output_{std::move(output)} {}

EsPercolateBolt::~EsPercolateBolt() = default;

BoltDeclaration EsPercolateBolt::declare() const { return {.fields = output_->fields()}; }

void EsPercolateBolt::check(const BoltInputs& inputs) const {
  check_options(options_.query, mapper_->fixed_index());
  if (options_.field.empty()) throw ConfigError{"field must name the index's percolator field"};
  if (options_.page_size < 2) throw ConfigError{"page_size must be at least 2"};
  for (const BoltInputs::Subscription& input : inputs.subscriptions) mapper_->check(*input.schema);
}

void EsPercolateBolt::prepare(BoltContext& context) {
  task_ = std::make_unique<PercolateTask>(config_, options_, *mapper_, *output_, context);
}

void EsPercolateBolt::execute(const Tuple& input, Emitter& out) { task_->execute(input, out); }
void EsPercolateBolt::idle(Emitter& /*out*/) { task_->idle(); }
void EsPercolateBolt::flush(Emitter& /*out*/) { task_->flush(); }
void EsPercolateBolt::rewound() { task_->rewound(); }

}  // namespace freshet
