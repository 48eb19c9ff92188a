#pragma once

#include <functional>
#include <memory>
#include <string>

#include <freshet/cli/letter_round.hpp>
#include <freshet/cli/pipeline/steps.hpp>
#include <freshet/operators/file/file_options.hpp>
#include <freshet/topology/topology_builder.hpp>

namespace freshet::cli {

/// The record that a letter's original stands for.
struct RevivedRecord {
  Json source;
  std::string id;  ///< If it is empty, the letter's key gives the id.
  bool deletes = false;
};

/// A source whose letters hold something other than the document.
class RevivingSource : public Source {
 public:
  /// Throws `BadRecord`.
  [[nodiscard]] virtual RevivedRecord revive(const DeadLetter& letter,
                                             const SourceContext& context) const = 0;
};

/// Throws `BadRecord` if the letter cannot be sent as it is.
using Revive = std::function<RevivedRecord(const DeadLetter&)>;

/// For a letter whose original is the document.
RevivedRecord revive_document(const DeadLetter& letter, const std::string& id_field);

/// Has only the last letter for each document sent, since a `create` would keep the first.
void supersede_earlier_letters(LetterRound& round, const Revive& revive,
                               const std::string& routing_field);

/// Adds the spout `name`, which emits the round's records as `FileSpout` first did, under their old
/// keys, and tells the round what becomes of each. Any transforms and sink can follow it.
void add_letter_spout(TopologyBuilder& builder, const std::string& name,
                      const std::shared_ptr<LetterRound>& round, Revive revive,
                      std::shared_ptr<FileProgress> progress);

}  // namespace freshet::cli
