#pragma once

#include <stdexcept>

namespace freshet {

// What an operator throws tells the runtime what to do. Any other exception fails the tuple, which
// is replayed; its record becomes a dead letter if that repeats while other records succeed.

/// The record itself is at fault, and trying again cannot help: it becomes a dead letter.
class BadRecord : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Something that the operator depends on is away. The record is replayed with back-off for as
/// long as that takes, and never becomes a dead letter.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Ends the run with exit status 1. Nothing unconfirmed is acknowledged.
class FatalError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A mistake in a topology, an option or a flag. Ends the run with exit status 2. The message
/// names the fix.
class ConfigError : public FatalError {
 public:
  using FatalError::FatalError;
};

}  // namespace freshet
