#include <freshet/runtime/secret_text.hpp>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <format>
#include <fstream>
#include <system_error>

#include <freshet/topology/errors.hpp>

namespace freshet::runtime {
namespace {

std::string trimmed(std::string_view secret) {
  if (secret.size() > longest_secret) return std::string{secret};
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  constexpr std::string_view space = " \t\r\n";
  if (secret.starts_with(byte_order_mark)) secret.remove_prefix(byte_order_mark.size());
  secret = secret.substr(0, secret.find_last_not_of(space) + 1);
  return std::string{secret.substr(std::min(secret.find_first_not_of(space), secret.size()))};
}

}  // namespace

std::optional<std::string> find_secret(const std::string& given, const std::filesystem::path& file,
                                       const char* variable, std::string_view what) {
  if (!given.empty()) return trimmed(given);
  if (file.empty()) {
    const char* const value = std::getenv(variable);
    return value != nullptr ? std::optional{trimmed(value)} : std::nullopt;
  }
  std::ifstream stream{file, std::ios::binary};
  if (!stream) {
    throw ConfigError{std::format("cannot read {} in {}: {}", what, file.string(),
                                  std::generic_category().message(errno))};
  }
  std::string secret(longest_secret + 1, '\0');
  stream.read(secret.data(), std::ssize(secret));
  secret.resize(static_cast<std::size_t>(stream.gcount()));
  return trimmed(secret);
}

}  // namespace freshet::runtime
