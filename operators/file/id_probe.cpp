#include <freshet/operators/file/id_probe.hpp>

#include <algorithm>
#include <format>
#include <utility>

#include <freshet/operators/file/text.hpp>
#include <freshet/topology/errors.hpp>
#include <freshet/topology/json/json_text.hpp>

namespace freshet::file {
namespace {

constexpr std::size_t most_objects = 1000;
constexpr std::size_t most_bytes = std::size_t{4} << 20U;
constexpr std::size_t most_blocks = 16;
constexpr std::size_t most_fields = 100;
constexpr std::size_t deepest_field = 3;

void collect_fields(std::string_view object, const std::string& prefix, std::size_t depth,
                    std::vector<std::string>& fields) {
  for (json_text::Children member{object}; member.next() && fields.size() < most_fields;) {
    const std::string path = prefix + json_text::unquoted(member.quoted_name()).value_or("?");
    if (member.value().starts_with('{') && depth < deepest_field) {
      collect_fields(member.value(), path + '.', depth + 1, fields);
    } else if (!std::ranges::contains(fields, path)) {
      fields.push_back(path);
    }
  }
}

}  // namespace

IdProbe::Blocks IdProbe::pass(std::unique_ptr<Block> block, bool from_stream) {
  settled_ = settled_ || block->has_id_field;
  if (!settled_) {
    objects_ += static_cast<std::size_t>(
        std::ranges::count(block->records, Record::Kind::without_id, &Record::kind));
    bytes_ += block->bytes();
  }
  held_.push_back(std::move(block));
  const bool seen_enough =
      objects_ >= most_objects || bytes_ >= most_bytes || held_.size() >= most_blocks;
  return settled_ || from_stream || seen_enough ? decide() : Blocks{};
}

IdProbe::Blocks IdProbe::decide() {
  bytes_ = 0;
  if (settled_ || objects_ == 0) return std::exchange(held_, {});
  std::vector<std::string> fields;
  for (const auto& block : held_) {
    for (const Record& record : block->records) {
      if (record.kind == Record::Kind::without_id) collect_fields(record.text, "", 1, fields);
    }
  }
  throw ConfigError{
      std::format("--id-field names \"{}\", but the fields in the first records are {}", id_field_,
                  listed(fields))};
}

}  // namespace freshet::file
