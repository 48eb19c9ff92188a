// A syntax finds the same records, on the same lines, however the bytes arrive.

#include <algorithm>

#include <freshet/operators/file/csv/csv_splitter.hpp>
#include <freshet/operators/file/json/json_splitter.hpp>
#include <freshet/operators/file/lines/lines.hpp>
#include <freshet/topology/dead_letter.hpp>
#include <freshet/topology/errors.hpp>

#include "fuzzer.hpp"
#include "pieces.hpp"

namespace freshet::fuzz {
namespace {

using namespace file;

constexpr std::size_t limit = 200;

std::unique_ptr<Syntax> syntax_of(std::size_t choice) {
  if (choice == 0) return ndjson_syntax();
  if (choice == 1) return json_syntax();
  if (choice == 2) return plain_lines({}).syntax;
  return csv_syntax(choice == 3 ? ',' : '\t');
}

struct Found {
  std::uint64_t line = 0;
  Flaw flaw = Flaw::none;
  RecordKey digest;

  friend bool operator==(const Found&, const Found&) = default;
};

struct Outcome {
  std::vector<Found> records;
  bool stopped = false;
};

Outcome split(std::size_t syntax, std::vector<std::string> pieces) {
  Outcome outcome;
  Window window{source_of(std::move(pieces))};
  Splitter splitter{syntax_of(syntax), limit, 1};
  try {
    while (true) {
      for (RawRecord record; splitter.next(window, record);) {
        require(record.flaw == Flaw::oversized || record.bytes.size() <= limit, "the limit holds");
        // Space after broken JSON is trimmed only while the record is still in memory.
        const bool keeps_space = syntax == 1 && record.flaw == Flaw::oversized;
        outcome.records.emplace_back(record.line, record.flaw,
                                     keeps_space ? RecordKey{} : record.digest);
      }
      if (window.ended()) return outcome;
      window.refill();
    }
  } catch (const FatalError&) {
    outcome.stopped = true;
  }
  return outcome;
}

}  // namespace

void test(std::string_view input) {
  const std::size_t syntax = choose(input, 5);
  std::vector<std::string> pieces = cut(input);
  // Now and then, as it is slow, a tilde stands for more than is kept of an oversized record.
  const auto swollen =
      std::ranges::find_if(pieces, [](const auto& piece) { return piece.contains('~'); });
  const bool swells = swollen != pieces.end() && input.size() % 16 == 0;
  if (swells) swollen->insert(swollen->find('~'), DeadLetter::truncated_size + 10, 'x');
  std::string text;
  for (const std::string& piece : pieces) text += piece;

  Outcome whole = split(syntax, {text});
  const Outcome pieced = split(syntax, pieces);
  // A broken quote cannot be read again once its lines have left memory, which stops the run.
  if (swells && pieced.stopped && whole.records.size() > pieced.records.size()) {
    whole.records.resize(pieced.records.size());
    whole.stopped = true;
  }
  require(whole.records == pieced.records && whole.stopped == pieced.stopped,
          "pieces give the same records");
}

}  // namespace freshet::fuzz
