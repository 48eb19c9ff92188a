#include <freshet/operators/file/input_file.hpp>

#include <cerrno>
#include <format>
#include <map>
#include <random>
#include <set>
#include <system_error>

#include <unistd.h>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/log.hpp>

namespace freshet::file {
namespace {

namespace fs = std::filesystem;

InputFile find_input(const fs::path& path) {
  if (path == "-") return {.path = path, .seed = random_key()};
  if (::access(path.c_str(), R_OK) != 0) {
    // It is not quoted, since it may hold a password.
    if (path.native().contains("://")) {
      throw ConfigError{"a URL is given as a file: pipe its download into -"};
    }
    if (errno == ENOENT) throw ConfigError{std::format("{}: there is no such file", path.string())};
    throw FatalError{std::format("{}: cannot read it: {}", path.string(),
                                 std::generic_category().message(errno))};
  }
  const fs::file_status status = fs::status(path);
  if (fs::is_directory(status)) {
    throw ConfigError{std::format("{} is a folder: name the files in it, as in {}", path.string(),
                                  (path / "*.csv").string())};
  }
  if (!fs::is_regular_file(status)) return {.path = path, .seed = random_key()};
  return {.path = path, .real_path = fs::canonical(path), .size = fs::file_size(path)};
}

}  // namespace

std::vector<InputFile> find_inputs(const std::vector<fs::path>& paths) {
  std::vector<InputFile> inputs;
  std::set<fs::path> seen;
  std::map<fs::path, std::size_t> files_by_name;
  for (const fs::path& path : paths) {
    InputFile input = find_input(path);
    if (!seen.insert(input.is_stream() ? input.path : input.real_path).second) {
      log::warn("{} is named twice, and is read once", input.name());
      continue;
    }
    ++files_by_name[input.real_path.filename()];
    inputs.push_back(std::move(input));
  }
  for (InputFile& input : inputs) input.shares_name = files_by_name[input.real_path.filename()] > 1;
  return inputs;
}

RecordKey random_key() {
  std::random_device device;
  std::uniform_int_distribution<std::uint64_t> any;
  return {.high = any(device), .low = any(device)};
}

}  // namespace freshet::file
