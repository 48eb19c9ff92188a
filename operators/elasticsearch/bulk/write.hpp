#pragma once

#include <cstdint>
#include <string>

#include <freshet/operators/elasticsearch/bulk/document_table.hpp>
#include <freshet/operators/elasticsearch/bulk/indices.hpp>
#include <freshet/operators/elasticsearch/es_tuple_mapper.hpp>
#include <freshet/operators/elasticsearch/pump/batch.hpp>
#include <freshet/topology/emitter.hpp>

namespace freshet::elasticsearch {

/// What is known of one bulk action, apart from its text.
struct Write {
  /// What the server did with it, beyond its verdict.
  enum class Effect : std::uint8_t {
    applied,
    none,          ///< A pipeline dropped it, or it changed nothing.
    conflict,      ///< The document exists, or has a version at least as high.
    needs_create,  ///< The index is a data stream.
  };

  Receipt receipt;
  DocumentKey document;  ///< Set if `ordered`.
  Index* index = nullptr;
  std::uint32_t routing = 0;  ///< A hash of it.
  EsAction action = EsAction::index;
  bool derived_id = false;
  bool versioned = false;
  bool ordered = false;    ///< It has to keep its place among the writes to its document.
  bool plain = false;      ///< It is ordered, came in its turn, and names no pipeline or parameter.
  bool uncertain = false;  ///< An attempt went unanswered.
  Effect effect = Effect::applied;

  /// Whether the result is the same whatever the document held before.
  [[nodiscard]] bool replaces() const {
    return action == EsAction::index || action == EsAction::delete_;
  }
  /// Whether it need not be sent if a later one of its kind is applied, and can be that later one.
  [[nodiscard]] bool replaceable() const { return plain && replaces() && index->without_pipeline; }
};

/// A write that is in no batch.
struct ParkedWrite {
  Write write;
  const Route* route = nullptr;
  std::string text;
  bool covered = false;  ///< A later write was sent in its place.
};

}  // namespace freshet::elasticsearch
