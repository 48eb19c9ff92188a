#include <freshet/runtime/dead_letter_file.hpp>

#include <algorithm>
#include <fstream>
#include <string>

#include <freshet/topology/errors.hpp>
#include <freshet/topology/state_files.hpp>
#include <freshet/topology/value.hpp>

namespace freshet::runtime {
namespace {

/// Includes the content, so that a spout that reuses a message id loses no letter by it.
std::uint64_t fingerprint(const DeadLetter& letter) {
  return Value{letter.original}.hash(Value{letter.key.hex()}.hash());
}

}  // namespace

void DeadLetterFile::store(std::span<DeadLetter> letters) {
  if (letters.empty()) return;
  const std::scoped_lock lock{mutex_};
  StateFile file = StateFile::locked(path_);
  if (!earlier_) earlier_ = read_fingerprints();

  std::string lines = ends_mid_line() ? "\n" : "";
  for (DeadLetter& letter : letters) {
    if (letter.key && std::ranges::binary_search(*earlier_, fingerprint(letter))) continue;
    if (letter.retry.view().is_null()) letter.retry = retry_;
    lines += letter.to_json();
    lines += '\n';
  }
  file.append(lines);
  file.sync();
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
