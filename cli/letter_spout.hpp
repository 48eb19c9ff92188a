#pragma once

#include <memory>
#include <string>

#include <freshet/cli/letter_round.hpp>
#include <freshet/operators/file/file_options.hpp>
#include <freshet/topology/topology_builder.hpp>

namespace freshet::cli {

/// The record that a letter's original stands for.
struct RevivedRecord {
  Json source;
  std::string id;  ///< Empty without an id field, when the letter's key gives the id.

  /// Throws `BadRecord` if it cannot be sent as it is.
  RevivedRecord(const DeadLetter& letter, const std::string& id_field);
};

/// Has only the last letter for each document sent, since a `create` would keep the first.
void supersede_earlier_letters(LetterRound& round, const std::string& id_field,
                               const std::string& routing_field);

/// Adds the spout `name`, which emits the round's records as `FileSpout` first did, under their old
/// keys, and tells the round what becomes of each. Any transforms and sink can follow it.
void add_letter_spout(TopologyBuilder& builder, const std::string& name,
                      const std::shared_ptr<LetterRound>& round, std::string id_field,
                      std::shared_ptr<FileProgress> progress);

}  // namespace freshet::cli
