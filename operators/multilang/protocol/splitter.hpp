#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace freshet::multilang {

/// Follows each message.
inline constexpr std::string_view end_of_message = "\nend\n";

/// Cuts a stream of bytes into messages, in memory that a message's size cannot raise past a limit.
class Splitter {
 public:
  struct Piece {
    /// Valid until the next call. Of an oversized message, only its start and its end.
    std::string_view text;
    bool oversized = false;
  };

  explicit Splitter(std::size_t max_message_bytes) : limit_{max_message_bytes} {}

  void add(std::string_view bytes);
  /// Nothing until more is added.
  std::optional<Piece> next();

  /// Whether the message whose end has yet to come is past the limit already.
  [[nodiscard]] bool overflowing() const { return overflowing_; }
  /// What has come of that message.
  [[nodiscard]] std::string_view rest() const { return std::string_view{buffer_}.substr(start_); }
  [[nodiscard]] std::size_t limit() const { return limit_; }

 private:
  std::size_t limit_;
  std::string buffer_;
  std::size_t start_ = 0;     // of the next message
  std::size_t searched_ = 0;  // bytes from there on at which no end starts
  bool overflowing_ = false;
};

}  // namespace freshet::multilang
