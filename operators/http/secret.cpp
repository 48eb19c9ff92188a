#include <freshet/operators/http/secret.hpp>

#include <cerrno>
#include <cstdlib>
#include <format>
#include <fstream>
#include <system_error>

#include <freshet/topology/errors.hpp>

namespace freshet {
namespace {

constexpr std::size_t max_file_bytes = std::size_t{64} << 10U;

std::string read_variable(const std::string& variable) {
  const char* const value = std::getenv(variable.c_str());
  if (value == nullptr || *value == '\0') {
    throw ConfigError{
        std::format("the environment variable {} should hold a secret: set it", variable)};
  }
  return value;
}

std::string read_file(const std::filesystem::path& path) {
  const auto refuse = [&](std::string_view cause) {
    return ConfigError{std::format("cannot read a secret from {}: {}", path.string(), cause)};
  };
  std::ifstream file{path, std::ios::binary};
  std::string value(max_file_bytes + 1, '\0');
  if (file) file.read(value.data(), std::ssize(value));
  if (!file.is_open() || file.bad()) throw refuse(std::generic_category().message(errno));
  if (!file.eof()) throw refuse("it is larger than 64 KiB");
  value.resize(static_cast<std::size_t>(file.gcount()));
  value.erase(value.find_last_not_of("\r\n") + 1);
  if (value.empty()) throw refuse("it is empty");
  return value;
}

}  // namespace

Secret::Secret() : read_{[] { return std::string{}; }} {}

Secret Secret::literal(std::string value) {
  return Secret{[value = std::move(value)] { return value; }};
}

Secret Secret::environment(std::string variable) {
  return Secret{[variable = std::move(variable)] { return read_variable(variable); }};
}

Secret Secret::file(std::filesystem::path path) {
  return Secret{[path = std::move(path)] { return read_file(path); }};
}

Secret Secret::callback(std::function<std::string()> read) { return Secret{std::move(read)}; }

}  // namespace freshet
