#include <freshet/topology/record.hpp>

#include <algorithm>

namespace freshet {

void RecordReader::locate_fields(const Schema& schema) {
  schema_ = &schema;
  std::ranges::transform(record_fields(), positions_.begin(),
                         [&](const std::string& name) { return schema.fields.position(name); });
}

}  // namespace freshet
