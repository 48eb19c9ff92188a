// The baseline of `bench/run wide`. Like the floor, it is one thread that validates each document,
// picks its id and posts bulks, with no retries or checkpoints, but it takes more kinds of input.
// A file's extension gives its format. Ids and CSV cells must need no escaping, and an array is
// read whole. An empty CA_FILE or INDEX_FIELD means none.

#include <cstring>
#include <exception>
#include <iostream>
#include <memory>
#include <print>
#include <ranges>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <simdjson.h>
#include <zlib.h>

#include "bulk_client.hpp"
#include "tuple_message.hpp"

namespace {

class Loader {
 public:
  Loader(BulkClient& client, std::string index_field, std::size_t bulk_bytes)
      : client_{&client}, index_field_{std::move(index_field)}, bulk_bytes_{bulk_bytes} {}

  void load(const std::string& path) {
    if (path.ends_with(".json")) {
      load_array(path);
    } else if (path.ends_with(".csv")) {
      load_table(path);
    } else if (path.ends_with(".multilang")) {
      load_tuples(path);
    } else {
      for_each_line(path, [&](std::string_view line) { add(line); });
    }
  }

  void flush() {
    if (!bulk_.empty()) client_->post(bulk_);
    bulk_.clear();
    std::cout << std::exchange(acks_, {});
  }

 private:
  // zlib reads a plain file too.
  void for_each_line(const std::string& path, const auto& take) {
    const std::unique_ptr<gzFile_s, decltype(&gzclose)> file{gzopen(path.c_str(), "rb"), gzclose};
    if (!file) throw std::runtime_error{"cannot open " + path};
    constexpr unsigned block_bytes = 128U * 1024;
    for (std::size_t kept = 0;;) {
      block_.resize(std::max(block_.size(), kept + block_bytes + simdjson::SIMDJSON_PADDING));
      const int got = gzread(file.get(), &block_[kept], block_bytes);
      if (got < 0 || (got == 0 && kept != 0)) throw std::runtime_error{"cannot read " + path};
      if (got == 0) return;
      std::string_view text{block_.data(), kept + static_cast<std::size_t>(got)};
      for (auto end = text.find('\n', kept); end != std::string_view::npos; end = text.find('\n')) {
        take(text.substr(0, end));
        text.remove_prefix(end + 1);
      }
      kept = text.size();
      if (text.data() != block_.data()) std::memmove(block_.data(), text.data(), kept);
    }
  }

  void load_array(const std::string& path) {
    const simdjson::padded_string text = simdjson::padded_string::load(path);
    simdjson::ondemand::parser splitter;
    simdjson::ondemand::document array = splitter.iterate(text);
    for (simdjson::ondemand::object element : array) add(element.raw_json());
  }

  void load_table(const std::string& path) {
    std::vector<std::string> names;
    std::string document;
    for_each_line(path, [&](std::string_view row) {
      auto cells = row | std::views::split(',') |
                   std::views::transform([](auto cell) { return std::string_view{cell}; });
      if (names.empty()) {
        for (const std::string_view cell : cells) names.push_back(std::format(R"("{}":")", cell));
        return;
      }
      document = '{';
      for (const auto& [name, cell] : std::views::zip(names, cells)) {
        document.append(name).append(cell).append("\",");
      }
      document.back() = '}';
      append(*cells.begin(), {}, document);
    });
  }

  void load_tuples(const std::string& path) {
    for_each_line(path, [&](std::string_view line) {
      if (!line.starts_with(R"({"id":)")) return;
      const TupleMessage tuple{line};
      acks_.append(R"({"command":"ack","id":)").append(tuple.id).append("}\nend\n");
      add(tuple.values);
    });
  }

  // simdjson's padding must follow `document`.
  void add(std::string_view document) {
    const simdjson::dom::element members = parser_.parse(document.data(), document.size(), false);
    append(members["id"], index_field_.empty() ? "" : std::string_view{members[index_field_]},
           document);
  }

  void append(std::string_view id, std::string_view index, std::string_view document) {
    bulk_.append(R"({"index":{"_id":")").append(id);
    if (!index.empty()) bulk_.append(R"(","_index":"bench-)").append(index);
    bulk_.append("\"}}\n").append(document).push_back('\n');
    if (bulk_.size() >= bulk_bytes_) flush();
  }

  BulkClient* client_;
  std::string index_field_;
  std::size_t bulk_bytes_;
  simdjson::dom::parser parser_;
  std::vector<char> block_;
  std::string bulk_;
  std::string acks_;
};

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> args(argv, argv + argc);
  if (args.size() < 6) {
    throw std::runtime_error{"usage: bare_load BULK_BYTES URL CA_FILE INDEX_FIELD FILE..."};
  }
  BulkClient client{args[2], args[3]};
  Loader loader{client, args[4], std::stoul(args[1])};
  for (const std::string& path : args | std::views::drop(5)) loader.load(path);
  loader.flush();
  return 0;
} catch (const std::exception& error) {
  std::println(stderr, "bare_load: {}", error.what());
  return 1;
}
