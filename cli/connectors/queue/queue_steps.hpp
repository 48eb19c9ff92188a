#pragma once

#include <string>

#include <freshet/cli/letter_spout.hpp>
#include <freshet/cli/pipeline/steps.hpp>
#include <freshet/operators/queue/queue_bolt.hpp>
#include <freshet/operators/queue/reading_options.hpp>

namespace freshet::cli {

/// The keys for logging in to a broker.
struct BrokerAccess {
  std::string user;
  std::string password;
  std::string password_file;
  std::string ca_file;
  std::string cert_file;
  std::string key_file;
  std::string key_password;
  std::string key_password_file;

  void declare(Options& add);
  /// Throws `ConfigError` for keys that do not go together.
  template <class Config>
  [[nodiscard]] Config added_to(Config config) const {
    config.user = user;
    config.password = secret();
    config.tls = tls();
    return config;
  }

 private:
  [[nodiscard]] Secret secret() const;
  [[nodiscard]] TlsOptions tls() const;
};

class QueueSource : public RevivingSource {
 public:
  void declare(Options& add) override;
  [[nodiscard]] std::string id_field() const override { return reading_.id_field; }
  [[nodiscard]] bool picks_ids() const override { return true; }
  [[nodiscard]] bool gives_ids() const override { return true; }
  [[nodiscard]] bool mirrors() const override { return mirror_; }
  [[nodiscard]] std::size_t tasks(const SourceContext& /*context*/) const override {
    return tasks_;
  }
  [[nodiscard]] RevivedRecord revive(const DeadLetter& letter,
                                     const SourceContext& context) const override;

 protected:
  [[nodiscard]] QueueReadingOptions reading(const SourceContext& context) const;

 private:
  QueueReadingOptions reading_;
  std::size_t tasks_ = 1;
  bool mirror_ = false;
};

class QueueSink : public Sink {
 public:
  void declare(Options& add) override;
  void validate() const override { std::ignore = destination(); }
  [[nodiscard]] SinkNeeds needs() const override;
  void attach(Flow& flow) const override;

 protected:
  [[nodiscard]] virtual queue::Destination destination() const = 0;

 private:
  QueueBoltOptions options_;
};

}  // namespace freshet::cli
