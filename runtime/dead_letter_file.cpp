#include <freshet/runtime/dead_letter_file.hpp>

#include <algorithm>
#include <bit>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/state_files.hpp>
#include <freshet/topology/value.hpp>

namespace freshet::runtime {
namespace {

constexpr std::size_t most_gathered = std::size_t{1} << 20U;

/// Includes the content, so that a spout that reuses a message id loses no letter by it.
std::uint64_t fingerprint(const DeadLetter& letter) {
  return Value{letter.original}.hash(Value{letter.key.hex()}.hash());
}

// A set of fingerprints is a vector of sorted runs, one for each bit of its size and the longest
// first. So it takes 8 bytes for each, and adding one never has to move them all.

bool contains(std::span<const std::uint64_t> set, std::uint64_t fingerprint) {
  while (!set.empty()) {
    const std::size_t run = std::bit_floor(set.size());
    if (std::ranges::binary_search(set.first(run), fingerprint)) return true;
    set = set.subspan(run);
  }
  return false;
}

/// False if it was there.
bool insert(std::vector<std::uint64_t>& set, std::uint64_t fingerprint) {
  if (contains(set, fingerprint)) return false;
  set.push_back(fingerprint);
  for (std::ptrdiff_t run = 1; std::ssize(set) % (2 * run) == 0; run *= 2) {
    std::inplace_merge(set.end() - (2 * run), set.end() - run, set.end());
  }
  return true;
}

}  // namespace

void DeadLetterFile::store(std::span<DeadLetter> letters) {
  if (letters.empty()) return;
  const std::scoped_lock lock{mutex_};
  StateFile file = StateFile::locked(path_);
  // Once the file was taken away, what it held says nothing about the new one.
  std::error_code unknown;
  if (!earlier_ || std::filesystem::file_size(path_, unknown) == 0) earlier_ = read_fingerprints();
  // If this throws, the file is read again, as it alone tells what was stored.
  std::vector<std::uint64_t> stored = *std::exchange(earlier_, std::nullopt);

  std::string lines = ends_mid_line() ? "\n" : "";
  for (DeadLetter& letter : letters) {
    if (letter.key && !insert(stored, fingerprint(letter))) continue;
    if (letter.retry.view().is_null()) letter.retry = retry_;
    if (const std::string line = letter.to_json(); lines.size() + line.size() <= most_gathered) {
      lines += line;
    } else {
      file.append(std::exchange(lines, {}));
      file.append(line);
    }
    lines += '\n';
  }
  file.append(lines);
  file.sync();
  earlier_ = std::move(stored);
  used_ = true;
}

std::vector<std::uint64_t> DeadLetterFile::read_fingerprints() const {
  std::vector<std::uint64_t> fingerprints;
  std::ifstream file{path_, std::ios::binary};
  for (std::string line; std::getline(file, line);) {
    try {
      fingerprints.push_back(fingerprint(DeadLetter::from_json(line)));
    } catch (const BadRecord&) {
      continue;  // cut short by a crash, so its record was not acked and comes again
    }
  }
  std::ranges::sort(fingerprints);
  return fingerprints;
}

bool DeadLetterFile::ends_mid_line() const {
  std::ifstream file{path_, std::ios::binary};
  return file.seekg(-1, std::ios::end) && file.get() != '\n';
}

}  // namespace freshet::runtime
