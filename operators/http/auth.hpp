#pragma once

#include <functional>
#include <string>
#include <variant>

#include <freshet/operators/http/secret.hpp>

namespace freshet {

struct BasicAuth {
  std::string user;
  Secret password;
};

/// An Elasticsearch API key, either as `id:key` or in the encoded form that the server hands out.
struct ApiKeyAuth {
  Secret key;
};

struct BearerAuth {
  Secret token;
};

struct AwsCredentials {
  std::string access_key_id;
  std::string secret_access_key;
  std::string session_token;  ///< Empty unless the credentials are temporary.

  /// Reads AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and, if it is set, AWS_SESSION_TOKEN.
  static AwsCredentials from_environment();
};

/// AWS Signature Version 4.
struct AwsAuth {
  std::string region;
  std::string service = "es";  ///< "aoss" for OpenSearch Serverless.
  /// Called for every request. The parts come together so that a rotation cannot mix them.
  std::function<AwsCredentials()> credentials = AwsCredentials::from_environment;
};

using HttpAuth = std::variant<std::monostate, BasicAuth, ApiKeyAuth, BearerAuth, AwsAuth>;

}  // namespace freshet
