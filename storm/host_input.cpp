#include <freshet/storm/host_input.hpp>

#include <algorithm>
#include <format>
#include <utility>

namespace freshet::storm {
namespace {

using namespace multilang;

constexpr std::size_t bytes_per_turn = std::size_t{64} * 1024;
constexpr std::size_t backlog_bytes = std::size_t{1} << 20U;

}  // namespace

SpoutDeclaration HostInput::declare() const {
  SpoutDeclaration declaration;
  for (const Handshake::Link& source : host_->handshake().sources) {
    declaration.streams.emplace(std::to_string(declaration.streams.size()), source.fields);
  }
  return declaration;
}

void HostInput::open(SpoutContext& context) {
  context_ = &context;
  host_->channel().on_input([post = context.poster()] { post([] {}); });
}

Next HostInput::next(SpoutEmitter& out) {
  Channel& channel = host_->channel();
  if (channel.backlog() > backlog_bytes) return Next::idle;
  for (std::size_t bytes = 0; bytes < bytes_per_turn;) {
    const std::optional<Channel::Received> received = channel.receive();
    if (!received) return channel.ended() ? Next::finished : Next::asleep;
    bytes += received->text.size();
    take(*received, out);
  }
  return Next::more;
}

void HostInput::take(const Channel::Received& received, SpoutEmitter& out) {
  if (!received.json) {
    // Storm writes a NaN as it is, for one.
    const std::optional<JsonView> id = salvage_id(received.text);
    const std::string reason =
        std::format("Storm's message cannot be read: {}", received.json.error());
    if (!id) throw FatalError{reason};
    host_->admit(*id);
    DeadLetter letter{.reason = reason};
    letter.set_original(received.text, received.oversized);
    return reject(std::move(letter), out);
  }

  const Message message = Message::read(*received.json);
  if (message.id.is_null()) throw FatalError{"Storm sent a message that is no tuple"};
  if (const bool is_heartbeat = message.is_on(heartbeat_stream);
      is_heartbeat || message.is_from(system_component)) {
    std::string answer;
    is_heartbeat ? append_command(answer, Command::sync)
                 : append_command(answer, Command::ack, message.id);
    return host_->channel().send(answer);
  }
  if (message.command != Command::none) {
    throw ConfigError{"Storm runs this bolt as a spout: declare it with a ShellBolt"};
  }

  host_->admit(message.id);
  try {
    take_tuple(message, out);
  } catch (const BadRecord& error) {
    DeadLetter letter{
        .place = std::format("{} {}", message.component.text(), message.stream.text()),
        .reason = error.what()};
    letter.set_original(message.tuple.text());
    reject(std::move(letter), out);
  }
}

void HostInput::take_tuple(const Message& message, SpoutEmitter& out) {
  const std::vector<Handshake::Link>& sources = host_->handshake().sources;
  const auto source = std::ranges::find_if(sources, [&](const Handshake::Link& link) {
    return message.is_from(link.component) && message.is_on(link.stream);
  });
  if (source == sources.end()) throw BadRecord{"the handshake did not name its stream"};
  const Values values = values_.read(message.tuple);
  if (values.size() != source->fields.size()) {
    throw BadRecord{std::format("it has {} values, but its stream has the fields {}", values.size(),
                                source->fields.to_string())};
  }
  // Storm gives each delivery a new id, so only the content is the same in a replay.
  deliver(static_cast<std::size_t>(source - sources.begin()), values,
          {.message_id = true, .key = key_of_content(values)}, out);
}

void HostInput::deliver(std::size_t source, Values values, SpoutEmitOptions options,
                        SpoutEmitter& out) {
  const std::string stream = std::to_string(source);
  options.stream = stream;
  out.emit(values, options);
}

void HostInput::reject(DeadLetter letter, SpoutEmitter& out) {
  letter.key = key_of_content({Bytes{letter.original}});
  out.reject(std::move(letter), true);
}

void HostInput::ack(Value /*message_id*/) {
  if (unsent_acks_++ == 0) context_->after({}, [this] { send_acks(); });
}

void HostInput::send_acks() { host_->ack(std::exchange(unsent_acks_, 0)); }

void HostInput::close() { send_acks(); }

}  // namespace freshet::storm
