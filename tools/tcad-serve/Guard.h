// Who may ask. A page elsewhere can reach loopback, and can point its own name at it.
#pragma once

#include "tcad/Support/Basics.h"

namespace tcad {

struct Guard {
  /// The address or name that the server listens on.
  std::string host;
  std::vector<std::string> allowedOrigins;

  /// `origin` is absent from requests that no page made.
  Error check(StringRef hostHeader, std::optional<StringRef> origin) const;
};

} // namespace tcad
