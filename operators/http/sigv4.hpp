#pragma once

#include <chrono>
#include <string_view>

#include <freshet/operators/http/request.hpp>

namespace freshet::http {

/// The headers that sign `request` for AWS. `body` is the body as sent, so after any compression.
HttpHeaders sign_v4(const Request& request, std::string_view body, const AwsAuth& auth,
                    const AwsCredentials& credentials, std::chrono::sys_seconds now);

}  // namespace freshet::http
