#include <freshet/runtime/cluster/end_record.hpp>

#include <format>
#include <utility>

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <freshet/topology/log.hpp>
#include <freshet/topology/state_files.hpp>

namespace freshet::runtime {
namespace {
constexpr std::uint32_t format_version = 1;
}  // namespace

EndRecord::EndRecord(const RunOptions& options, const std::vector<std::string>& plan) {
  std::string key = std::format("worker {}", options.cluster.worker);
  for (const std::string& fact : plan) key += ' ' + fact;
  path_ = options.state_dir / "job-ends" / state_file_name(key);
}

std::optional<wire::JobEnd> EndRecord::read() {
  stored_ = read_state_file(path_);
  if (!stored_) return std::nullopt;
  wire::JobEnd record;
  if (!record.ParseFromString(*stored_) || record.version() != format_version) {
    throw FatalError{
        std::format("{} is damaged, or was written by a newer release", path_.string())};
  }
  log::info("this worker was interrupted as its job was ending");
  return record;
}

void EndRecord::write(std::optional<wire::JobEnd> record) {
  std::optional<std::string> bytes;
  if (record) {
    record->set_version(format_version);
    google::protobuf::io::StringOutputStream string{&bytes.emplace()};
    google::protobuf::io::CodedOutputStream coded{&string};
    coded.SetSerializationDeterministic(true);  // so that an unchanged record is not written again
    record->SerializeToCodedStream(&coded);
  }
  if (std::exchange(stored_, bytes) == bytes) return;
  if (bytes) {
    replace_state_file(path_, *bytes);
  } else {
    std::filesystem::remove(path_);
  }
}

}  // namespace freshet::runtime
