// What importers and analyses have to say about a model.
#pragma once

#include "tcad/Support/Basics.h"

namespace tcad {

enum class Severity : uint8_t { Error, Warning, Info };

StringRef nameOf(Severity severity);
std::optional<Severity> parseSeverity(StringRef name);

struct Finding {
  /// A stable identifier, such as `shape`.
  std::string rule;
  Severity severity = Severity::Error;
  /// The node; empty for the model as a whole.
  std::string path;
  std::string message;
  std::string hint;
  std::string port;
  std::string param;

  bool operator==(const Finding &) const = default;
};

/// "node 'path': message", and the hint on a line of its own.
std::string describe(const Finding &finding);

} // namespace tcad
