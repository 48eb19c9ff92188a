#pragma once

#include <string_view>
#include <vector>

#include <freshet/operators/http/url.hpp>

namespace freshet {

inline constexpr std::string_view sniff_path =
    "/_nodes/http?filter_path=nodes.*.roles,nodes.*.http.publish_address";

/// The nodes in the reply to `sniff_path` that should get requests, which dedicated masters should
/// not. Each has the scheme, path and credentials of `asked`. What cannot be read is left out.
std::vector<Url> sniffed_nodes(std::string_view body, const Url& asked);

}  // namespace freshet
