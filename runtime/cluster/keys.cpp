#include <freshet/runtime/cluster/keys.hpp>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <format>
#include <fstream>
#include <span>
#include <system_error>

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <zmq.h>

#include <freshet/runtime/cluster/addresses.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet {
namespace {

constexpr std::size_t key_size = 32;
constexpr std::size_t shortest_secret = 32;
constexpr std::size_t longest_secret = 4096;
/// A secret may be a phrase, so guessing it from a recorded handshake is made slow.
constexpr int derivation_rounds = 100'000;

runtime::LinkKeys::Pair pair_from(std::span<const std::uint8_t, key_size> secret) {
  std::array<char, (key_size * 5 / 4) + 1> secret_text{};
  std::array<char, secret_text.size()> public_text{};
  std::array<std::uint8_t, key_size> public_key{};
  zmq_z85_encode(secret_text.data(), secret.data(), secret.size());
  if (zmq_curve_public(public_text.data(), secret_text.data()) != 0) {
    throw FatalError{"this ZeroMQ was built without CURVE"};
  }
  zmq_z85_decode(public_key.data(), public_text.data());
  return {.public_key = {public_key.begin(), public_key.end()},
          .secret_key = {secret.begin(), secret.end()}};
}

std::optional<std::string> given_secret(const ClusterOptions& cluster) {
  if (!cluster.key.empty()) return cluster.key;
  if (cluster.key_file.empty()) {
    const char* const variable = std::getenv("FRESHET_CLUSTER_KEY");
    return variable != nullptr ? std::optional<std::string>{variable} : std::nullopt;
  }
  std::ifstream file{cluster.key_file, std::ios::binary};
  if (!file) {
    throw ConfigError{std::format("cannot read the cluster key in {}: {}",
                                  cluster.key_file.string(),
                                  std::generic_category().message(errno))};
  }
  std::string secret(longest_secret + 1, '\0');
  file.read(secret.data(), std::ssize(secret));
  secret.resize(static_cast<std::size_t>(file.gcount()));
  return secret;
}

/// Without what an editor or `echo` puts around it.
std::string_view trimmed(std::string_view secret) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  constexpr std::string_view space = " \t\r\n";
  if (secret.starts_with(byte_order_mark)) secret.remove_prefix(byte_order_mark.size());
  secret = secret.substr(0, secret.find_last_not_of(space) + 1);
  return secret.substr(std::min(secret.find_first_not_of(space), secret.size()));
}

}  // namespace

runtime::LinkKeys::LinkKeys(std::string_view secret) {
  constexpr std::string_view salt = "freshet link keys 1";
  std::array<std::uint8_t, 2 * key_size> derived{};
  if (PKCS5_PBKDF2_HMAC(secret.data(), static_cast<int>(secret.size()),
                        reinterpret_cast<const unsigned char*>(salt.data()), salt.size(),
                        derivation_rounds, EVP_sha512(), derived.size(), derived.data()) != 1) {
    throw FatalError{"OpenSSL cannot derive the link keys"};
  }
  listener = pair_from(std::span{derived}.first<key_size>());
  dialer = pair_from(std::span{derived}.last<key_size>());
}

std::optional<runtime::LinkKeys> runtime::link_keys(const ClusterOptions& cluster) {
  if (const std::optional<std::string> given = given_secret(cluster)) {
    const std::string_view secret = trimmed(*given);
    if (secret.size() < shortest_secret || given->size() > longest_secret) {
      throw ConfigError{std::format(
          "the cluster key must have {} to {} characters: make one with `freshet keygen`",
          shortest_secret, longest_secret)};
    }
    return LinkKeys{secret};
  }
  for (const std::string& address : cluster.workers) {
    if (Address{address}.loopback) continue;
    throw ConfigError{std::format(
        "{} is not a loopback address, so the workers need a key: make one with `freshet keygen` "
        "and give it to each in FRESHET_CLUSTER_KEY or --cluster-key-file",
        address)};
  }
  return std::nullopt;
}

std::string make_cluster_key() {
  std::string bytes(key_size + 1, '\0');  // a multiple of three needs no padding
  if (RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), static_cast<int>(bytes.size())) !=
      1) {
    throw FatalError{"OpenSSL has no random numbers"};
  }
  return to_base64(bytes);
}

}  // namespace freshet
