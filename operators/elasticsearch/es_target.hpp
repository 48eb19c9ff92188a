#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include <freshet/operators/elasticsearch/client/es_transport.hpp>
#include <freshet/topology/checkpoint.hpp>

namespace freshet {

/// What an index name stands for just now.
struct EsTarget {
  enum class Kind : std::uint8_t {
    missing,  ///< Nothing has that name.
    index,    ///< A concrete index, known by its UUID.
    name,     ///< An alias, a data stream, or something that the server will not describe.
  };

  Kind kind = Kind::name;
  std::string uuid;  ///< Empty unless `kind` is `index`.
  bool is_data_stream = false;

  /// Whether this still holds what was written to the target that then had `earlier_uuid`, which is
  /// empty for one that was known by name.
  [[nodiscard]] bool continues(std::string_view earlier_uuid) const {
    return kind == Kind::name ||
           (kind == Kind::index && (earlier_uuid.empty() || earlier_uuid == uuid));
  }
};

/// Asks the server once. Throws `Unavailable` if it gives no answer; a refusal is `Kind::name`.
EsTarget identify_target(EsTransport& transport, std::string_view index,
                         const std::stop_token& stop = {});

/// Ties the checkpoints in `store` to what `index` stands for. One whose index has since been
/// deleted or recreated is not loaded, so the job starts from the beginning. An index that the job
/// itself creates is identified at the first save after that. While the server gives no answer,
/// `load` and `save` throw `Unavailable` and may be repeated.
std::shared_ptr<CheckpointStore> bind_to_target(std::shared_ptr<CheckpointStore> store,
                                                std::shared_ptr<EsTransport> transport,
                                                std::string index, std::stop_token stop = {});

}  // namespace freshet
