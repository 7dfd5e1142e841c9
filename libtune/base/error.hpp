#pragma once

#include <stdexcept>
#include <string>

namespace tune {

/// Where something was written. An empty file or a zero line means that it is not known.
struct SourcePosition {
  std::string file{};
  int line = 0;

  bool operator==(const SourcePosition&) const = default;
};

/// Bad input, or a job that cannot be done. The message is complete, and is meant for the user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  /// Reads "file:line: cause".
  Error(const SourcePosition& position, const std::string& cause);
};

/// What was asked for by name or number is not there.
class NotFound : public Error {
 public:
  using Error::Error;
};

/// The call is meant for something other than what now has that name or number.
class Conflict : public Error {
 public:
  using Error::Error;
};

/// The input is not at fault, and the same call may succeed later.
class Unavailable : public Error {
 public:
  using Error::Error;
};

/// Thrown when a progress callback asks a run to stop.
class Cancelled : public Error {
 public:
  explicit Cancelled(const std::string& why = "cancelled") : Error(why) {}
};

}  // namespace tune
