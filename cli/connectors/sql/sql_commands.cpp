// `freshet sync` and `freshet verify`.

#include <array>
#include <cstdio>
#include <format>
#include <iostream>
#include <print>
#include <ranges>
#include <utility>

#include <freshet/cli/connectors/sql/sql_source.hpp>
#include <freshet/cli/pipeline/job.hpp>
#include <freshet/cli/run_flags.hpp>
#include <freshet/operators/sql/sync/verify.hpp>
#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::cli {
namespace {

constexpr std::size_t longest_id = 512;

const SqlSource& sql_source_of(const Pipeline& pipeline) {
  if (const auto* const source = dynamic_cast<const SqlSource*>(pipeline.bare_source.get())) {
    return *source;
  }
  throw ConfigError{
      std::format("this command is for a source of type sql, not {}", pipeline.source.type)};
}

/// It has no checkpoint, so it can run beside `freshet run`.
Summary reassemble(Pipeline pipeline, std::shared_ptr<sql::IdList> ids, const RunOptions& options) {
  pipeline.source.step = sql_source_of(pipeline).limited_to(std::move(ids));
  // To a table, "007" and "7" are one row, whose changes must not take different ways.
  if (!pipeline.sink.step->needs().uses_cluster) pipeline.parallelism = 1;
  PipelineJob job{pipeline, options};
  if (job.can_rebuild()) {
    // Ids cannot be read again after a swap, so they go to both indices instead.
    const EsAlias alias{pipeline.cluster, job.source.index};
    const EsGeneration first = alias.ensure(pipeline.sink.step->index_definition());
    job.aim_at(first);
    job.source.pending_index = [alias, first] {
      const EsAlias::View view = alias.look();
      return (view.live == first ? view.pending : view.live).value_or(EsGeneration{}).write_to;
    };
  }
  Summary summary = job.run();
  if (summary.report.outcome == Report::Outcome::stopped) {
    summary.report.error = "stopped before all documents were written: run the command again";
  }
  return summary;
}

class SyncCommand final : public Subcommand {
 public:
  [[nodiscard]] Help help() const override {
    return {.summary = "Assemble some documents of a SQL pipeline again", .footer = R"(Examples:
  freshet sync articles.yaml --ids 7,12
  psql -Atc 'select id from articles where author_id = 3' | freshet sync articles.yaml

An id that has no row, or whose row a filter drops, is deleted.)"};
  }

  void declare(Options& add) override {
    add.text("ids", "ID,...", lists_, "By default they are the lines of standard input");
    flags_.declare(add);
  }

  Summary run(const std::filesystem::path& file, const Registry& registry) override {
    const bool from_input = lists_.empty() || lists_ == std::vector<std::string>{"-"};
    if (from_input && file == "-") {
      throw ConfigError{"the pipeline and the ids cannot both be standard input: add --ids"};
    }
    const Pipeline pipeline = Pipeline::read(file, registry);
    sql_source_of(pipeline);
    from_input ? read_input() : read_lists();
    return reassemble(pipeline, ids_, flags_.options());
  }

 private:
  void read_lists() {
    for (const std::string& list : lists_) {
      for (const auto id : list | std::views::split(',')) add(std::string_view{id});
    }
  }

  void read_input() {
    std::array<char, longest_id + 2> line{};
    while (std::cin.getline(line.data(), line.size())) {
      std::string_view id{line.data(), static_cast<std::size_t>(std::cin.gcount())};
      if (!std::cin.eof()) id.remove_suffix(1);
      if (id.ends_with('\r')) id.remove_suffix(1);
      add(id);
    }
    if (!std::cin.eof()) refuse_id();
  }

  void add(std::string_view id) {
    if (id.size() > longest_id || !is_utf8(id)) refuse_id();
    if (!id.empty()) ids_->add(id);
  }

  [[noreturn]] static void refuse_id() {
    throw ConfigError{
        std::format("an id must be UTF-8 of at most {} bytes: give one on each line", longest_id)};
  }

  RunFlags flags_;
  std::vector<std::string> lists_;
  std::shared_ptr<sql::IdList> ids_ = std::make_shared<sql::IdList>();
};

class VerifyCommand final : public Subcommand {
 public:
  [[nodiscard]] Help help() const override {
    return {.summary = "Compare a SQL pipeline's rows with its documents", .footer = R"(Examples:
  freshet verify articles.yaml
  freshet verify articles.yaml --repair

It prints "missing ID", "extra ID" or "different ID" for each difference, and then exits 1.)"};
  }

  void declare(Options& add) override {
    add.boolean("repair", repair_, "Write or delete what differs, and exit 0");
    add.boolean("force", force_, "Repair however many documents that deletes");
    flags_.declare(add);
  }

  Summary run(const std::filesystem::path& file, const Registry& registry) override {
    if (force_ && !repair_) throw ConfigError{"--force goes with --repair"};
    const Pipeline pipeline = Pipeline::read(file, registry);
    const SqlSource& source = sql_source_of(pipeline);
    SourceContext context = pipeline.source_context();
    context.force = force_;

    const Clock::time_point began = Clock::now();
    sql::Mirror mirror;
    sql::Findings findings;
    pipeline.at(pipeline.source, [&] {
      mirror = source.mirror(context);
      if (!mirror.replica) throw ConfigError{"verify needs a sink that is one index, or a table"};
      findings =
          sql::verify(source.query(context), mirror, std::bind_front(&VerifyCommand::show, this));
    });
    const Report::Component counts{.name = "verify",
                                   .tasks = 1,
                                   .counters = {{"rows", findings.rows},
                                                {"documents", findings.stored},
                                                {"missing", findings.missing},
                                                {"extra", findings.extra.size()},
                                                {"different", findings.different}}};
    log::info("compared {} rows with {} documents: {} missing, {} extra, {} different",
              findings.rows, findings.stored, findings.missing, findings.extra.size(),
              findings.different);

    Summary summary = conclude(pipeline, std::move(findings), mirror.tolerance);
    summary.report.components.push_back(counts);
    summary.report.elapsed = Clock::now() - began;
    return summary;
  }

 private:
  void show(sql::Difference difference, std::string_view id) const {
    constexpr auto names = std::to_array<std::string_view>({"missing", "extra", "different"});
    std::println(reports_json ? stderr : stdout, "{} {}", names.at(std::to_underlying(difference)),
                 log::printable(id));
  }

  [[nodiscard]] Summary conclude(const Pipeline& pipeline, sql::Findings findings,
                                 double tolerance) const {
    if (findings.none()) return Summary::quiet();
    if (repair_ && findings.is_within(tolerance)) {
      return reassemble(pipeline, sql::repairs(std::move(findings), tolerance), flags_.options());
    }
    Summary summary{.report = {.outcome = Report::Outcome::failed}};
    summary.report.error = repair_
                               ? findings.refusal(tolerance)
                               : "the documents differ from the rows: add --repair to mend them";
    return summary;
  }

  RunFlags flags_;
  bool repair_ = false;
  bool force_ = false;
};

}  // namespace

// NOLINTNEXTLINE(misc-use-internal-linkage): see freshet_connector
void add_sql(Registry& registry) {
  registry.add<SqlSource>("sql");
  registry.add<SyncCommand>("sync");
  registry.add<VerifyCommand>("verify");
}

}  // namespace freshet::cli
