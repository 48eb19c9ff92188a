#pragma once

#include <string>
#include <string_view>

#include <freshet/operators/elasticsearch/client/es_transport.hpp>

namespace freshet::testing {

/// What the server says of one item, as JSON.
namespace item {
inline const std::string done = R"({"status":201})";
inline const std::string noop = R"({"result":"noop","status":200})";
std::string error(int status, std::string_view type, std::string_view reason = "because");
inline const std::string throttled = error(429, "rejected_execution_exception");
inline const std::string unmappable = error(400, "mapper_parsing_exception");
inline const std::string conflict = error(409, "version_conflict_engine_exception");
}  // namespace item

/// A whole request's failure, in the server's own format.
EsResult refusal(int status, std::string_view type, std::string_view reason = "because");
EsResult no_reply();
EsResult unreachable();

}  // namespace freshet::testing
