#include <freshet/operators/file/resume/target_state.hpp>

#include <format>
#include <mutex>

#include <freshet/operators/file/input_file.hpp>
#include <freshet/topology/log.hpp>
#include <freshet/topology/state_files.hpp>

namespace freshet::file {
namespace {
/// The tasks of one spout share the folder.
std::mutex folder_mutex;
}  // namespace

TargetState::TargetState(const FileTarget& target, const TaskInfo& task)
    : target_{target},
      folder_{task.state_dir / "sent" /
              state_file_name(target.name.empty()
                                  ? std::format("{}/{}", task.topology, task.component)
                                  : target.name)} {
  if (!target.identity) return;
  const std::scoped_lock lock{folder_mutex};
  const std::string identity = target.identity();
  exists_ = !identity.empty();

  // The file holds the generation, a line break, and the identity once that is known.
  const std::string stored = read_state_file(folder_ / "target").value_or("\n");
  generation_ = stored.substr(0, stored.find('\n'));
  const std::string known = stored.substr(stored.find('\n') + 1);
  if (!generation_.empty() && known == identity) return;
  if (generation_.empty() || !known.empty()) {
    std::filesystem::remove_all(folder_);
    generation_ = random_key().hex();
  }
  store(identity);
}

bool TargetState::look_again() {
  std::string identity;
  try {
    identity = target_.identity();
  } catch (const std::exception& error) {
    log::debug("cannot identify {}: {}", target_.name, error.what());
    return false;
  }
  exists_ = !identity.empty();
  const std::scoped_lock lock{folder_mutex};
  if (exists_) store(identity);
  return true;
}

void TargetState::store(const std::string& identity) const {
  replace_state_file(folder_ / "target", std::format("{}\n{}", generation_, identity));
}

}  // namespace freshet::file
