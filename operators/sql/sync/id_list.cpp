#include <freshet/operators/sql/sync/id_list.hpp>

#include <cerrno>
#include <format>
#include <system_error>
#include <tuple>
#include <utility>

#include <freshet/topology/errors.hpp>

namespace freshet::sql {
namespace {

constexpr std::size_t most_bytes = std::size_t{4} << 20U;
constexpr std::size_t bytes_per_entry = 96;

void expect(bool done) {
  if (done) return;
  throw FatalError{std::format("cannot keep ids in a temporary file: {}",
                               std::generic_category().message(errno))};
}

}  // namespace

void IdList::Close::operator()(std::FILE* file) const { std::ignore = std::fclose(file); }

void IdList::add(std::string_view id) {
  if (known_.contains(id)) return;
  if (bytes_ >= most_bytes) return write(id);
  bytes_ += bytes_per_entry + id.size();
  known_.insert(first_.emplace_back(id));
}

std::vector<std::string> IdList::take(std::size_t most) {
  known_.clear();
  std::vector<std::string> ids;
  for (; ids.size() < most && !first_.empty(); first_.pop_front()) {
    ids.push_back(std::move(first_.front()));
  }
  for (; ids.size() < most && in_file_ > 0; --in_file_) ids.push_back(read());
  return ids;
}

void IdList::move_to(IdList& other) {
  while (!empty()) {
    for (const std::string& id : take(1000)) other.add(id);
  }
}

void IdList::write(std::string_view id) {
  if (!file_) file_.reset(std::tmpfile());
  const std::size_t size = id.size();
  expect(file_ && std::fwrite(&size, sizeof size, 1, file_.get()) == 1 &&
         std::fwrite(id.data(), 1, size, file_.get()) == size);
  ++in_file_;
}

std::string IdList::read() {
  if (!std::exchange(reading_, true)) expect(std::fseek(file_.get(), 0, SEEK_SET) == 0);
  std::size_t size = 0;
  expect(std::fread(&size, sizeof size, 1, file_.get()) == 1);
  std::string id(size, '\0');
  expect(std::fread(id.data(), 1, size, file_.get()) == size);
  return id;
}

}  // namespace freshet::sql
