#pragma once

// The other half of `Dialect`: errors of Elasticsearch 6 and 7, put as current servers put them.
// They would otherwise pass for an outage, and be retried for ever.

#include <freshet/operators/elasticsearch/pump/verdict.hpp>

namespace freshet::elasticsearch {

inline ServerError in_current_terms(ServerError error) {
  // 7 trips while it words this error, if an `_mget` names no mapping type.
  if (error.type == "null_pointer_exception" && error.reason == "type must not be null") {
    return {.type = "routing_missing_exception", .reason = "routing is required"};
  }
  // 6 wraps whatever an ingest processor throws.
  if (error.type == "exception" && error.cause_type == "illegal_argument_exception") {
    const bool on_purpose =
        error.cause_reason.starts_with("org.elasticsearch.ingest.common.FailProcessorException");
    return {.type = on_purpose ? "fail_processor_exception" : error.cause_type,
            .reason = error.cause_reason};
  }
  return error;
}

/// 6 answers some faults of a request with 500.
inline int current_status(int status, const ServerError& error) {
  const bool requests_fault = error.type == "json_parse_exception" ||
                              error.type == "illegal_argument_exception" ||
                              error.reason.starts_with("Result window is too large");
  return status == 500 && requests_fault ? 400 : status;
}

}  // namespace freshet::elasticsearch
