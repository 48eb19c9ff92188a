#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <freshet/operators/http/message.hpp>
#include <freshet/operators/http/url.hpp>

namespace freshet::http {

/// Where `link`, absolute or relative, leads from `base`. As in a browser, it may hold characters
/// that should have been encoded. The result has no credentials. Nothing if it is no HTTP URL.
std::optional<Url> resolve_link(const Url& base, std::string_view link);

/// The link that a Link header gives the relation "next" (RFC 8288), or else empty text.
std::string next_link(const HttpResponse& response);

/// The path and the query, as a request names them.
std::string target_of(const Url& url);

/// `url` with that parameter in its query, in place of any of that name.
Url with_parameter(Url url, std::string_view name, std::string_view value);

/// Compares the names of headers, and other words in which HTTP ignores case.
bool same_word(std::string_view left, std::string_view right);

}  // namespace freshet::http
