#include <freshet/operators/amqp/wire.hpp>

#include <cstdint>
#include <format>
#include <new>

#include <proton/message.h>

namespace freshet::amqp {
namespace {

/// By their descriptors in AMQP 1.0, part 3.2.
enum class Section : std::uint64_t {
  header = 0x70,
  properties = 0x73,
  application_properties = 0x74,
  data = 0x75,
  sequence = 0x76,
  value = 0x77,
};

constexpr int first_acquirer_field = 3;
constexpr int delivery_count_field = 4;

std::string_view view_of(pn_bytes_t bytes) { return {bytes.start, bytes.size}; }
pn_bytes_t bytes_of(std::string_view text) { return pn_bytes(text.size(), text.data()); }

std::string hex_of(std::string_view bytes) {
  std::string hex;
  for (const char byte : bytes) hex += std::format("{:02x}", static_cast<unsigned char>(byte));
  return hex;
}

/// An id or a property as text. Empty for null and for the types that neither may have.
std::string spell(pn_data_t* data) {
  const pn_atom_t atom = pn_data_get_atom(data);
  switch (atom.type) {
    case PN_STRING:
    case PN_SYMBOL:
      return std::string{view_of(atom.u.as_bytes)};
    case PN_BINARY:
      return hex_of(view_of(atom.u.as_bytes));
    case PN_UUID: {
      std::string text = hex_of({atom.u.as_uuid.bytes, sizeof atom.u.as_uuid.bytes});
      for (const std::size_t dash : {8U, 13U, 18U, 23U}) text.insert(dash, 1, '-');
      return text;
    }
    case PN_ULONG:
      return std::to_string(atom.u.as_ulong);
    case PN_LONG:
      return std::to_string(atom.u.as_long);
    case PN_UINT:
      return std::to_string(atom.u.as_uint);
    case PN_INT:
      return std::to_string(atom.u.as_int);
    default:
      return {};
  }
}

void read_header(pn_data_t* data, Parts& parts) {
  for (int field = 0; pn_data_next(data); ++field) {
    if (field == first_acquirer_field) parts.first_acquirer = pn_data_get_bool(data);
    if (field == delivery_count_field) parts.counted_before = pn_data_get_uint(data) > 0;
  }
}

void read_application_properties(pn_data_t* data, Parts& parts) {
  while (pn_data_next(data)) {
    const std::string_view name = view_of(pn_data_get_bytes(data));
    if (!pn_data_next(data)) return;
    if (name == queue_action_name) parts.action = spell(data);
    if (name == queue_version_name) parts.version = spell(data);
  }
}

}  // namespace

Parts Parser::parse(std::string_view message) {
  Parts parts;
  for (std::string_view rest = message; !rest.empty() && parts.fault.empty();) {
    pn_data_clear(data_.get());
    const auto size = pn_data_decode(data_.get(), rest.data(), rest.size());
    if (size <= 0 || !read_section(parts)) {
      parts.fault = "the message is not valid AMQP 1.0";
    } else {
      rest.remove_prefix(static_cast<std::size_t>(size));
    }
  }
  if (!parts.fault.empty()) parts.body = message;
  return parts;
}

bool Parser::read_section(Parts& parts) {
  pn_data_t* const data = data_.get();
  pn_data_rewind(data);
  if (!pn_data_next(data) || !pn_data_is_described(data)) return false;
  pn_data_enter(data);
  pn_data_next(data);
  const Section section{pn_data_get_ulong(data)};
  if (!pn_data_next(data)) return false;
  const pn_type_t type = pn_data_type(data);

  if (section == Section::data || section == Section::value || section == Section::sequence) {
    if (type == PN_STRING || type == PN_BINARY) {
      parts.body += view_of(pn_data_get_bytes(data));
    } else if (type != PN_NULL) {
      parts.fault = "the message's body is neither text nor bytes, and so no JSON object";
    }
    return true;
  }
  pn_data_enter(data);
  if (section == Section::header) read_header(data, parts);
  if (section == Section::properties && pn_data_next(data)) parts.id = spell(data);
  if (section == Section::application_properties) read_application_properties(data, parts);
  return true;
}

std::string encode(const QueueMessage& message) {
  thread_local const std::unique_ptr<pn_message_t, decltype(&pn_message_free)> reused{
      pn_message(), pn_message_free};
  pn_message_t* const built = reused.get();
  pn_message_clear(built);
  pn_message_set_durable(built, true);
  pn_message_set_id(built, {.type = PN_STRING, .u = {.as_bytes = bytes_of(message.id)}});
  if (message.is_delete || message.version) {
    pn_data_t* const properties = pn_message_properties(built);
    pn_data_put_map(properties);
    pn_data_enter(properties);
    if (message.is_delete) {
      pn_data_put_string(properties, bytes_of(queue_action_name));
      pn_data_put_string(properties, bytes_of("delete"));
    }
    if (message.version) {
      pn_data_put_string(properties, bytes_of(queue_version_name));
      pn_data_put_long(properties, *message.version);
    }
    pn_data_exit(properties);
  }
  pn_data_put_string(pn_message_body(built),
                     bytes_of(message.document.empty() ? "" : message.document));

  constexpr std::size_t overhead = 256;
  std::string encoded(message.document.size() + message.id.size() + overhead, '\0');
  std::size_t size = encoded.size();
  if (pn_message_encode(built, encoded.data(), &size) != 0) throw std::bad_alloc{};
  encoded.resize(size);
  return encoded;
}

}  // namespace freshet::amqp
