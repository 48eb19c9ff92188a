#include <format>
#include <map>
#include <mutex>

#include <freshet/topology/checkpoint.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/state_files.hpp>
#include <freshet/topology/stored_format.hpp>

namespace freshet {
namespace {

class FileCheckpoints final : public CheckpointStore {
 public:
  explicit FileCheckpoints(std::filesystem::path folder) : folder_{std::move(folder)} {}

  std::optional<Json> load(const std::string& key) override {
    claim(key);
    const std::filesystem::path path = path_of(key, ".json");
    const std::optional<std::string> text = read_state_file(path);
    if (!text) return std::nullopt;
    auto state = Json::try_parse(*text);
    if (!state) throw_damaged("the checkpoint " + path.string(), state.error());
    return *std::move(state);
  }

  void save(const std::string& key, JsonView state) override {
    replace_state_file(path_of(key, ".json"), state.text());
  }

  void erase(const std::string& key) override { std::filesystem::remove(path_of(key, ".json")); }

 private:
  [[nodiscard]] std::filesystem::path path_of(const std::string& key, const char* ending) const {
    return folder_ / (state_file_name(key) + ending);
  }

  void claim(const std::string& key) {
    const std::scoped_lock lock{mutex_};
    if (claims_.contains(key)) return;
    StateFile file{path_of(key, ".lock")};
    if (!file.try_lock()) {
      throw FatalError{std::format(
          "the same job is already running, and holds {}: let it end first", file.path().string())};
    }
    claims_.emplace(key, std::move(file));
  }

  std::filesystem::path folder_;
  std::mutex mutex_;
  std::map<std::string, StateFile> claims_;
};

}  // namespace

std::shared_ptr<CheckpointStore> file_checkpoints(const std::filesystem::path& state_dir) {
  return std::make_shared<FileCheckpoints>(state_dir / "checkpoints");
}

}  // namespace freshet
