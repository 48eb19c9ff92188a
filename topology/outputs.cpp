#include <freshet/topology/outputs.hpp>

#include <algorithm>
#include <format>

namespace freshet {

void throw_wrong_count(const Schema& schema, std::size_t values) {
  throw ConfigError{
      std::format(R"("{}" emitted {} values on stream "{}", but declares the fields {})",
                  schema.component, values, schema.stream, schema.fields.to_string())};
}

void throw_hold_outside_execute(std::string_view bolt) {
  throw ConfigError{std::format(R"(bolt "{}" called hold() outside execute())", bolt)};
}

void throw_settled_anchor(std::string_view bolt) {
  throw ConfigError{
      std::format(R"(bolt "{}" anchored to a settled receipt: emit first, then ack)", bolt)};
}

Outputs::Outputs(const std::string& component, const Fields& fields, const Streams& streams) {
  const auto add = [&](std::string_view stream, const Fields& names) {
    if (position(stream)) {
      throw ConfigError{std::format(R"("{}" declares a stream "{}": give its fields in .fields)",
                                    component, stream)};
    }
    for (const std::string& name : names) {
      if (std::ranges::count(names, name) > 1) {
        throw ConfigError{
            std::format(R"("{}" declares the field "{}" twice: rename one)", component, name)};
      }
    }
    schemas_.push_back(&Schema::intern({component, std::string{stream}, names}));
  };
  add(default_stream, fields);
  for (const auto& [stream, names] : streams) add(stream, names);
}

std::optional<std::size_t> Outputs::position(std::string_view stream) const {
  for (std::size_t at = 0; at < schemas_.size(); ++at) {
    if (schemas_[at]->stream == stream) return at;
  }
  return std::nullopt;
}

std::size_t Outputs::checked_position(std::string_view stream, Values values) const {
  const std::optional<std::size_t> at = stream == default_stream ? 0 : position(stream);
  if (!at) {
    throw ConfigError{std::format(R"("{}" emitted on stream "{}", but declares only {})",
                                  schema(0).component, stream, names().to_string())};
  }
  check_values(schema(*at), values);
  return *at;
}

Fields Outputs::names() const {
  Fields names;
  for (const Schema* schema : schemas_) names.push_back(schema->stream);
  return names;
}

}  // namespace freshet
