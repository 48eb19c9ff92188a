#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <freshet/proto/link.pb.h>
#include <freshet/runtime/run.hpp>

namespace freshet::runtime {

/// The file in which one worker of one plan keeps how far the end of its job has come.
class EndRecord {
 public:
  EndRecord(const RunOptions& options, const std::vector<std::string>& plan);

  std::optional<wire::JobEnd> read();
  /// Durable when it returns. With none, the file is removed.
  void write(std::optional<wire::JobEnd> record);

 private:
  std::filesystem::path path_;
  std::optional<std::string> stored_;
};

}  // namespace freshet::runtime
