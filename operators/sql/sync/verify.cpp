#include <freshet/operators/sql/sync/verify.hpp>

#include <utility>

#include <freshet/operators/sql/sync/compare/survey.hpp>

namespace freshet::sql {

Findings verify(const SourceQuery& source, const Mirror& mirror, const DifferenceListener& listener,
                const std::stop_token& stop) {
  source.validate();
  if (!mirror.replica) throw ConfigError{"there is nothing to compare with: give a replica"};
  Session session{source.database, Access::read, stop, syncing::log_wait};
  syncing::RowReader reader{session, source};
  syncing::Comparer comparer{
      mirror, {.topology = "verify", .component = "verify"}, {stop, syncing::log_wait}};
  syncing::Survey survey{reader, comparer, true, listener};
  while (survey.step()) {
  }
  return std::move(survey.findings());
}

std::shared_ptr<IdList> repairs(Findings findings, double tolerance) {
  if (!findings.is_within(tolerance)) throw FatalError{findings.refusal(tolerance)};
  findings.extra.move_to(findings.outdated);
  return std::make_shared<IdList>(std::move(findings.outdated));
}

}  // namespace freshet::sql
