#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include <freshet/operators/elasticsearch/client/es_transport.hpp>

namespace freshet::elasticsearch {

/// Makes what was written to `indices` searchable, as far as the server allows. It blocks.
void make_searchable(EsTransport& transport, const std::vector<std::string>& indices,
                     const std::stop_token& stop);

}  // namespace freshet::elasticsearch
