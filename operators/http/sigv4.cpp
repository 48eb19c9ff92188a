#include <freshet/operators/http/sigv4.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <format>
#include <ranges>
#include <stdexcept>

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

namespace freshet {

AwsCredentials AwsCredentials::from_environment() {
  const char* const token = std::getenv("AWS_SESSION_TOKEN");
  return {.access_key_id = Secret::environment("AWS_ACCESS_KEY_ID").reveal(),
          .secret_access_key = Secret::environment("AWS_SECRET_ACCESS_KEY").reveal(),
          .session_token = token == nullptr ? "" : token};
}

namespace http {
namespace {

using Digest = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

std::string hex(const Digest& digest) {
  std::string text;
  for (const unsigned char byte : digest) text += std::format("{:02x}", byte);
  return text;
}

std::string sha256_hex(std::string_view bytes) {
  Digest digest{};
  if (EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, EVP_sha256(), nullptr) != 1) {
    throw std::runtime_error{"OpenSSL cannot compute SHA-256"};
  }
  return hex(digest);
}

Digest hmac(const auto& key, std::string_view text) {
  const std::vector<unsigned char> bytes{std::from_range, text};
  Digest digest{};
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), bytes.data(), bytes.size(),
           digest.data(), nullptr) == nullptr) {
    throw std::runtime_error{"OpenSSL cannot compute HMAC-SHA-256"};
  }
  return digest;
}

/// What comes before and after the first `separator`.
std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator) {
  const auto at = text.find(separator);
  return {text.substr(0, at), at == std::string_view::npos ? "" : text.substr(at + 1)};
}

/// Without empty and dot segments, and encoded a second time, as every service but S3 wants it.
std::string canonical_path(std::string_view path) {
  std::vector<std::string_view> segments;
  for (const auto part : std::views::split(path, '/')) {
    const std::string_view segment{part};
    if (segment == "..") {
      if (!segments.empty()) segments.pop_back();
    } else if (!segment.empty() && segment != ".") {
      segments.push_back(segment);
    }
  }
  std::string canonical;
  for (const std::string_view segment : segments) canonical += '/' + percent_encode(segment);
  if (canonical.empty() || path.ends_with('/')) canonical += '/';
  return canonical;
}

std::string canonical_query(std::string_view query) {
  std::vector<std::pair<std::string, std::string>> parameters;
  for (const auto part : std::views::split(query, '&')) {
    if (part.empty()) continue;
    const auto [name, value] = cut(std::string_view{part}, '=');
    parameters.emplace_back(percent_encode(percent_decode(name)),
                            percent_encode(percent_decode(value)));
  }
  std::ranges::sort(parameters);
  std::string canonical;
  for (const auto& [name, value] : parameters) {
    canonical += std::format("{}{}={}", canonical.empty() ? "" : "&", name, value);
  }
  return canonical;
}

}  // namespace

HttpHeaders sign_v4(const Request& request, std::string_view body, const AwsAuth& auth,
                    const AwsCredentials& credentials, std::chrono::sys_seconds now) {
  const std::string day = std::format("{:%Y%m%d}", now);
  const std::string time = std::format("{:%Y%m%dT%H%M%SZ}", now);
  const std::string body_hash = sha256_hex(body);

  // In the order of their names. Content-Length stays unsigned, which Serverless demands.
  HttpHeaders headers{{"x-amz-content-sha256", body_hash}, {"x-amz-date", time}};
  if (!credentials.session_token.empty()) {
    headers.emplace_back("x-amz-security-token", credentials.session_token);
  }
  std::string names = "host";
  std::string lines = std::format("host:{}\n", request.origin.authority());
  for (const auto& [name, value] : headers) {
    names += ';' + name;
    lines += std::format("{}:{}\n", name, value);
  }
  const auto [path, query] = cut(request.target, '?');
  const std::string canonical =
      std::format("{}\n{}\n{}\n{}\n{}\n{}", to_string(request.method), canonical_path(path),
                  canonical_query(query), lines, names, body_hash);

  const std::string scope = std::format("{}/{}/{}/aws4_request", day, auth.region, auth.service);
  const Digest day_key = hmac("AWS4" + credentials.secret_access_key, day);
  const Digest key = hmac(hmac(hmac(day_key, auth.region), auth.service), "aws4_request");
  const Digest signature =
      hmac(key, std::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", time, scope, sha256_hex(canonical)));
  headers.emplace_back(
      "Authorization",
      std::format("AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}",
                  credentials.access_key_id, scope, names, hex(signature)));
  return headers;
}

}  // namespace http
}  // namespace freshet
