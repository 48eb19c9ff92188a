#include <freshet/operators/amqp/amqp_config.hpp>

#include <freshet/operators/amqp/connection.hpp>
#include <freshet/topology/errors.hpp>

namespace freshet {

void AmqpConfig::validate() const {
  if (urls.empty()) throw ConfigError{"an AMQP broker needs a url"};
  for (const std::string& text : urls) {
    const Url url = amqp::parse_url(text);
    if (url.credentials && !user.empty()) {
      throw ConfigError{"a user is given both in the url and apart from it: remove one"};
    }
    if (!url.origin.tls && !(tls.ca_file.empty() && tls.certificate_file.empty())) {
      throw ConfigError{"certificates are given, but the url has no TLS: write amqps://"};
    }
  }
}

void AmqpConfig::check() const {
  validate();
  amqp::Connection{*this, nullptr}.start();
}

std::string AmqpConfig::display() const { return amqp::display(amqp::parse_url(urls.at(0))); }

}  // namespace freshet
