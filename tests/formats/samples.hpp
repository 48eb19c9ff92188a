#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include <gmock/gmock.h>

#include <freshet/tests/support/temp_dir.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_builder.hpp>

// The folder `1` holds what format 1 looks like. Users have such files, so a sample is never
// edited: a new format gets a folder and tests of its own.
namespace freshet::testing {

inline std::string sample(const std::filesystem::path& name) {
  return read_file(std::filesystem::path{SAMPLES} / name);
}

/// `object` as a far later release might write it.
inline std::string from_the_future(std::string_view object) {
  return JsonObject{Json::parse(object)}.set("version", 99).text();
}

inline auto asks_for_an_upgrade() {
  return ::testing::ThrowsMessage<FatalError>(
      ::testing::AllOf(::testing::HasSubstr("format 99"), ::testing::HasSubstr("upgrade Freshet")));
}

}  // namespace freshet::testing
