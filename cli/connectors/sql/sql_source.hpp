#pragma once

#include <memory>

#include <freshet/cli/connectors/sql_steps/sql_steps.hpp>
#include <freshet/cli/pipeline/steps.hpp>
#include <freshet/operators/sql/sync/source_query.hpp>
#include <freshet/operators/sql/sync/sync_options.hpp>

namespace freshet::cli {

/// `type: sql`.
class SqlSource final : public Source, public DatabaseSource {
 public:
  void declare(Options& add) override;
  void validate() const override;

  [[nodiscard]] const sql::DatabaseConfig& database() const override { return database_.config(); }
  [[nodiscard]] std::string id_field() const override;
  [[nodiscard]] bool gives_ids() const override { return true; }
  [[nodiscard]] bool names_indices() const override { return events_ || options_.ids; }
  [[nodiscard]] bool mirrors() const override { return true; }
  [[nodiscard]] bool reassembles() const override { return true; }
  [[nodiscard]] bool needs_order(const SourceContext& context) const override;
  [[nodiscard]] bool rereadable() const override { return true; }
  [[nodiscard]] std::optional<std::string> position(const SourceContext& context) const override;
  [[nodiscard]] std::size_t tasks(const SourceContext& context) const override;
  [[nodiscard]] std::unique_ptr<Spout> make_spout(const SourceContext& context) const override;
  void check(const SourceContext& context) const override;

  [[nodiscard]] sql::SourceQuery query(const SourceContext& context) const;
  /// Throws `ConfigError` for a sink that would not keep each row's document under its key.
  [[nodiscard]] sql::Mirror mirror(const SourceContext& context) const;
  /// The same source, but giving just those documents.
  [[nodiscard]] std::shared_ptr<const Source> limited_to(std::shared_ptr<sql::IdList> ids) const;

 private:
  void declare_event_format(Options& add);
  [[nodiscard]] sql::EventFormat event_format() const;
  void check_mapping(const SourceContext& context, const sql::SourceQuery& source) const;

  DatabaseKeys database_;
  sql::SourceQuery query_;
  sql::SyncOptions options_;
  std::shared_ptr<const Source> events_;
  bool has_event_format_ = false;
  bool debezium_ = false;
};

}  // namespace freshet::cli
