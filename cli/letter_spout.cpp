#include <freshet/cli/letter_spout.hpp>

#include <cstdint>
#include <format>
#include <map>
#include <utility>

#include <freshet/cli/indexing.hpp>

namespace freshet::cli {
namespace {

/// The letters that it makes have their line's number as their `place`, and go to the round.
class LetterSpout final : public Spout {
 public:
  LetterSpout(std::shared_ptr<LetterRound> round, Revive revive,
              std::shared_ptr<FileProgress> progress)
      : round_{std::move(round)}, revive_{std::move(revive)}, progress_{std::move(progress)} {}

  [[nodiscard]] SpoutDeclaration declare() const override {
    return {.fields = {"source", "id", "action", "line"}};
  }

  void open(SpoutContext& /*context*/) override { progress_->bytes_total = round_->size(); }

  Next next(SpoutEmitter& out) override {
    const std::optional<LetterRound::Line> line = round_->next();
    if (!line) return Next::finished;
    progress_->bytes_read = round_->position();
    try {
      const DeadLetter letter = DeadLetter::from_json(line->text);
      const RevivedRecord record = revive_(letter);
      out.emit({record.source, record.id.empty() ? Value{} : Value{record.id},
                record.deletes ? Value{"delete"} : Value{}, line->number},
               {.message_id = line->number, .key = letter.key});
    } catch (const BadRecord& error) {
      out.reject({.place = std::to_string(line->number), .reason = error.what()}, line->number);
    }
    return Next::more;
  }

  void describe(const Tuple& record, DeadLetter& letter) const override {
    letter.place = record["line"].to_string();
  }

  void ack(Value line) override { round_->settle(static_cast<std::size_t>(line.as_integer())); }

 private:
  std::shared_ptr<LetterRound> round_;
  Revive revive_;
  std::shared_ptr<FileProgress> progress_;
};

Json document_in(const DeadLetter& letter) {
  if (letter.truncated) {
    throw BadRecord{
        R"(only the record's start was kept: put it whole in "original", and remove "truncated")"};
  }
  auto document = Json::try_parse(letter.original);
  if (!document || document->view().type() != JsonView::Type::object) {
    throw BadRecord{std::format(
        R"(the record is no JSON object ({}): write the document in "original")",
        document ? std::format("it is {}", describe(document->view().type())) : document.error())};
  }
  return *std::move(document);
}

}  // namespace

RevivedRecord revive_document(const DeadLetter& letter, const std::string& id_field) {
  RevivedRecord record{.source = document_in(letter)};
  if (!id_field.empty()) {
    record.id = text_of_field(record.source, id_field, "--id-field");
  } else if (!letter.key) {
    throw BadRecord{"the letter has no key to make an id from: give --id-field"};
  }
  return record;
}

void supersede_earlier_letters(LetterRound& round, const Revive& revive,
                               const std::string& routing_field) {
  // By a 128-bit hash, which is wide enough to stand for the document.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> last_lines;
  while (const auto line = round.next()) {
    try {
      const DeadLetter letter = DeadLetter::from_json(line->text);
      const RevivedRecord record = revive(letter);
      std::string document = std::format("{:?}", record.id.empty() ? letter.key.hex() : record.id);
      if (!routing_field.empty()) {
        document += text_of_field(record.source, routing_field, "--routing-field");
      }
      const std::pair hash{Value{document}.hash(0), Value{document}.hash(1)};
      const std::size_t earlier = std::exchange(last_lines[hash], line->number);
      if (earlier != 0) round.supersede(earlier, line->number);
    } catch (const BadRecord&) {
      continue;  // The run gives it its reason.
    }
  }
}

void add_letter_spout(TopologyBuilder& builder, const std::string& name,
                      const std::shared_ptr<LetterRound>& round, Revive revive,
                      std::shared_ptr<FileProgress> progress) {
  builder.spout<LetterSpout>(name, round, std::move(revive), std::move(progress));
  const auto keep = [round](const Tuple& letter) {
    round->reject(std::stoull(letter["place"].to_string()), letter["component"].to_string(),
                  letter["reason"].to_string());
  };
  builder.bolt("still-dead", keep).from({name, dead_letter_stream});
}

}  // namespace freshet::cli
