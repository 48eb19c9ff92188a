#include <freshet/cli/connectors/queue/queue_steps.hpp>

#include <freshet/cli/connection.hpp>
#include <freshet/operators/queue/place.hpp>

namespace freshet::cli {

void BrokerAccess::declare(Options& add) {
  add.text("user", "NAME", user, "Logs in by SASL");
  add.text("password", "SECRET", password, "Or set FRESHET_BROKER_PASSWORD");
  add.path("password_file", password_file, "In place of password");
  add.path("ca_file", ca_file, "The authorities that sign the broker's certificate");
  add.path("cert_file", cert_file, "A client certificate");
  add.path("key_file", key_file, "Its key [in cert_file]");
  add.text("key_password", "SECRET", key_password, "Or set FRESHET_BROKER_KEY_PASSWORD");
  add.path("key_password_file", key_password_file, "In place of key_password");
}

Secret BrokerAccess::secret() const {
  const std::optional<Secret> found =
      find_secret(password, password_file, "FRESHET_BROKER_PASSWORD");
  if (user.empty() && !(password.empty() && password_file.empty())) {
    throw ConfigError{"a password needs a name to go with it: add user"};
  }
  if (!user.empty() && !found) {
    throw ConfigError{"user needs a password: add password_file, or set FRESHET_BROKER_PASSWORD"};
  }
  return found.value_or(Secret{});
}

TlsOptions BrokerAccess::tls() const {
  if (cert_file.empty() && !key_file.empty()) {
    throw ConfigError{"key_file needs its certificate: add cert_file"};
  }
  return {
      .ca_file = ca_file,
      .certificate_file = cert_file,
      .key_file = key_file,
      .key_password = find_secret(key_password, key_password_file, "FRESHET_BROKER_KEY_PASSWORD")
                          .value_or(Secret{})};
}

void QueueSource::declare(Options& add) {
  add.text("id_field", "FIELD", reading_.id_field, "The name or dotted path of each record's id");
  add.text("version_field", "FIELD", reading_.version_field,
           "The field with an external version; the highest wins");
  add.boolean("unordered", reading_.unordered,
              "Each id comes once, or each message carries a version");
  add.boolean("mirror", mirror_, "A message that a transform drops deletes its document");
  add.count("tasks", tasks_, 1, 256, "Consumers in this pipeline [1]");
}

QueueReadingOptions QueueSource::reading(const SourceContext& context) const {
  QueueReadingOptions reading = reading_;
  if (!context.id_field.empty()) reading.id_field = context.id_field;
  reading.unordered = reading.unordered || !context.version_field.empty();
  reading.needs_ids = context.needs_ids && !context.exact;
  reading.ids_come_later =
      !context.needs_ids && !context.exact && !context.transform_context.id_field.empty();
  reading.once = context.once;
  return reading;
}

RevivedRecord QueueSource::revive(const DeadLetter& letter, const SourceContext& context) const {
  const auto [id, is_delete] = queue::addressee_in(letter.place);
  if (is_delete && letter.original.empty()) {
    if (id.empty()) throw BadRecord{"it is a delete that names no document: remove the letter"};
    return {.id = id, .deletes = true};
  }
  const std::string field = reading(context).id_field;
  RevivedRecord record = revive_document(letter, id.empty() ? field : "");
  if (!id.empty()) {
    const bool has_field = !field.empty() && record.source.find(field).has_value();
    record.id = has_field ? revive_document(letter, field).id : id;
  }
  record.deletes = is_delete;
  return record;
}

void QueueSink::declare(Options& add) {
  add.text("id_field", "FIELD", options_.id_field, "The name or dotted path of each record's id");
  add.text("version_field", "FIELD", options_.version_field,
           "The field with an external version, which goes with the message");
}

SinkNeeds QueueSink::needs() const {
  return {.id_field = options_.id_field,
          .version_field = options_.version_field,
          .uses_cluster = false};
}

void QueueSink::attach(Flow& flow) const {
  QueueBoltOptions options = options_;
  options.id_field = flow.settings().ids_picked ? "" : flow.settings().id_field;
  flow.add_bolt([destination = destination(), options] {
    return std::make_unique<QueueBolt>(destination, options);
  });
}

}  // namespace freshet::cli
