#pragma once

#include <memory>
#include <random>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <freshet/topology/bolt_harness.hpp>
#include <freshet/topology/record.hpp>

namespace freshet::testing {

/// Runs one transform on one document after another.
class Trial : public BoltHarness {
 public:
  explicit Trial(std::unique_ptr<Bolt> bolt) : BoltHarness{std::move(bolt), record_fields()} {}

  /// The documents that come out, a line each, or "rejected: " and the reason.
  std::string operator()(std::string_view document, Value id = {}) {
    const std::size_t before = emitted().size();
    const Json source = Json::parse(document);
    const std::size_t input = feed(Record{.source = source, .id = id}.values());
    std::string result;
    for (const Emitted& one : emitted() | std::views::drop(before)) {
      result.append(result.empty() ? "" : "\n").append(Json::parse(one.tuple[0].data()).text());
    }
    if (fate(input) == Fate::acked) return result;
    EXPECT_EQ(fate(input), Fate::rejected) << reason(input);
    return result + "rejected: " + reason(input);
  }
};

template <class Transform, class... Arguments>
Trial trial(Arguments&&... arguments) {
  return Trial{std::make_unique<Transform>(std::forward<Arguments>(arguments)...)};
}

inline auto is_rejected(const std::string& reason) {
  return ::testing::AllOf(::testing::StartsWith("rejected: "), ::testing::HasSubstr(reason));
}

inline auto is_refused(const std::string& reason) {
  return ::testing::ThrowsMessage<ConfigError>(::testing::HasSubstr(reason));
}

inline std::string repeated(std::string_view text, std::size_t times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

/// Up to `most` of `pieces`, in any order.
inline std::string jumble(std::mt19937& random, const std::vector<std::string>& pieces,
                          std::size_t most) {
  std::string text;
  for (std::size_t left = random() % (most + 1); left > 0; --left) {
    text += pieces[random() % pieces.size()];
  }
  return text;
}

}  // namespace freshet::testing
