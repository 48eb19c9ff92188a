#pragma once

#include <stop_token>

#include <freshet/operators/sql/sync/difference.hpp>
#include <freshet/operators/sql/sync/source_query.hpp>
#include <freshet/operators/sql/sync/sync_options.hpp>

namespace freshet::sql {

/// Assembles every document and compares it with the stored one, in bounded memory, writing
/// nothing. `listener` hears each difference as it is found. A row that changes meanwhile may show
/// as one. Outages are waited out; `stop` ends the call with `Cancelled`.
///
/// To repair, run a `SqlSpout` in `Mode::ids` on what `repairs` gives.
Findings verify(const SourceQuery& source, const Mirror& mirror,
                const DifferenceListener& listener = {}, const std::stop_token& stop = {});

/// The ids of all that was found. Throws `FatalError` if more than `tolerance` would be deleted.
std::shared_ptr<IdList> repairs(Findings findings, double tolerance);

}  // namespace freshet::sql
