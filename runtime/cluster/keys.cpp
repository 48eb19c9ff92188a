#include <freshet/runtime/cluster/keys.hpp>

#include <array>
#include <cstdint>
#include <format>
#include <span>

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <zmq.h>

#include <freshet/runtime/cluster/addresses.hpp>
#include <freshet/runtime/secret_text.hpp>
#include <freshet/topology/json/json_builder.hpp>

namespace freshet {
namespace {

constexpr std::size_t key_size = 32;
constexpr std::size_t shortest_secret = 32;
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
  if (const std::optional<std::string> secret =
          find_secret(cluster.key, cluster.key_file, "FRESHET_CLUSTER_KEY", "the cluster key")) {
    if (secret->size() < shortest_secret || secret->size() > longest_secret) {
      throw ConfigError{std::format(
          "the cluster key must have {} to {} characters: make one with `freshet keygen`",
          shortest_secret, longest_secret)};
    }
    return LinkKeys{*secret};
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
