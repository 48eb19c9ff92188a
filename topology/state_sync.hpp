#pragma once

#include <filesystem>
#include <span>

namespace freshet {

/// As `StateFile::sync` on each. They must be on one file system, which for many is synced whole.
void sync_state_files(std::span<const std::filesystem::path> paths);

}  // namespace freshet
