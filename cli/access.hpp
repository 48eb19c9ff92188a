#pragma once

// The credentials, headers and TLS of a server other than the cluster, under the cluster's keys.

#include <freshet/cli/connection.hpp>
#include <freshet/cli/options.hpp>

namespace freshet::cli {

struct Access {
  HttpAuth auth;
  HttpOptions http;
};

void declare_access(Options& add, ConnectionFlags& flags);

/// Ignores FRESHET_PASSWORD and its kin, which are meant for the cluster. Throws `ConfigError`.
Access access_of(const ConnectionFlags& flags);

}  // namespace freshet::cli
