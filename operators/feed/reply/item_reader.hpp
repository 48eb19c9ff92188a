#pragma once

#include <cstdint>
#include <expected>
#include <optional>
#include <string>
#include <string_view>

#include <freshet/operators/feed/feed_options.hpp>
#include <freshet/operators/file/block.hpp>
#include <freshet/topology/json/json_checker.hpp>

namespace freshet::feed {

/// The one kind of record that files do not have. Its note is the id, and its text may be empty.
inline constexpr file::Record::Kind deletion{0xff};

/// Turns the items of one round into records, without rewriting their documents.
class ItemReader {
 public:
  /// `layout` must outlive it.
  explicit ItemReader(const FeedLayout& layout);

  /// Adds the item's record to `block`, be it a document, a deletion or broken. The record points
  /// into `text` or into the block.
  void read(std::string_view text, file::Block& block);
  /// Adds the record for an item that is too large, of which `start` is kept.
  void refuse(std::string_view start, std::string_view reason, file::Block& block);

  [[nodiscard]] std::uint64_t count() const { return count_; }
  /// Equal for the same items in the same order.
  [[nodiscard]] std::uint64_t digest() const { return digest_; }
  /// With `CursorFrom::highest_item`; empty while no item had one.
  [[nodiscard]] const std::string& highest_cursor() const { return highest_cursor_; }

 private:
  struct Item {
    JsonView whole;
    JsonView rest;  ///< The same with a zero for its document, which is quicker to search.
    JsonView document;
    JsonView action;
    JsonView id;  ///< In the item itself.
  };
  using Record = std::expected<file::Record, std::string>;

  void add(file::Record record, std::string_view text, file::Block& block);
  std::expected<CheckedJson, std::string> check(std::string_view text);
  Record understand(std::string_view text, file::Block& block);
  Item split(const CheckedJson& checked);
  [[nodiscard]] JsonView in_item(const Item& item, std::string_view field) const;
  [[nodiscard]] bool may_be_inside(std::string_view field) const {
    return field.starts_with(layout_.document);
  }
  [[nodiscard]] std::expected<file::Record::Kind, std::string> kind_of(const Item& item) const;
  void note_cursor(const Item& item, file::Block& block);

  const FeedLayout& layout_;
  std::string action_field_;
  JsonChecker checker_;
  std::string repaired_;
  std::string rest_;
  Item last_;  // that had a document
  std::uint64_t count_ = 0;
  std::uint64_t digest_ = 0;
  std::string highest_cursor_;
};

/// An item that `ItemReader` reads as that record. `document` may be empty for a deletion.
std::string spell_item(const FeedLayout& layout, std::string_view document, std::string_view id,
                       bool deletes);

}  // namespace freshet::feed
