#include <freshet/operators/file/resume/target_state.hpp>

#include <format>
#include <mutex>

#include <freshet/topology/json/json_builder.hpp>
#include <freshet/topology/log.hpp>
#include <freshet/topology/state_files.hpp>
#include <freshet/topology/stored_format.hpp>

namespace freshet::file {
namespace {
/// The tasks of one spout share the folder.
std::mutex folder_mutex;
}  // namespace

void require_known_folder(const std::filesystem::path& folder) {
  StateFile file = StateFile::locked(folder / "format.json");
  const std::string text = read_state_file(file.path()).value_or("");
  if (text.empty()) return file.append(JsonObject{}.add("version", stored_format).text());
  const auto format = Json::try_parse(text);
  if (!format) throw_damaged(file.path().string(), format.error());
  require_known_format(*format, folder.string());
}

TargetState::TargetState(const FileTarget& target, const TaskInfo& task)
    : target_{target},
      folder_{task.state_dir / "sent" /
              state_file_name(target.name.empty()
                                  ? std::format("{}/{}", task.topology, task.component)
                                  : target.name)},
      keeps_first_write_{target.keeps_first_write && target.keeps_first_write()} {
  const std::scoped_lock lock{folder_mutex};
  require_known_folder(folder_);
  if (!target.identity) return;
  const std::string identity = target.identity();
  exists_ = !identity.empty();

  const std::string known = read_state_file(folder_ / "target").value_or("");
  if (known == identity) return;
  if (!known.empty()) {
    std::filesystem::remove_all(folder_);
    require_known_folder(folder_);
  }
  replace_state_file(folder_ / "target", identity);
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
  if (exists_) replace_state_file(folder_ / "target", identity);
  return true;
}

}  // namespace freshet::file
