#include "Guard.h"

#include "tcad/Support/Text.h"

#include <arpa/inet.h>

namespace tcad {
namespace {

StringRef withoutPort(StringRef authority) {
  return authority.consume_front("[") ? authority.split(']').first : authority.split(':').first;
}

bool isAddress(const std::string &name) {
  in6_addr parsed{};
  return inet_pton(AF_INET, name.c_str(), &parsed) == 1 ||
         inet_pton(AF_INET6, name.c_str(), &parsed) == 1;
}

} // namespace

Error Guard::check(StringRef hostHeader, std::optional<StringRef> origin) const {
  // Any port will do, so that a forwarded one works.
  std::string name = withoutPort(hostHeader).lower();
  bool listensEverywhere = host == "0.0.0.0" || host == "::";
  if (name != "localhost" && name != "127.0.0.1" && name != "::1" &&
      !StringRef(host).equals_insensitive(name) && !(listensEverywhere && isAddress(name)))
    return makeError("the host {0} is not this server", quoted(hostHeader));
  if (origin && *origin != "http://" + hostHeader.str() &&
      !llvm::is_contained(allowedOrigins, *origin))
    return makeError("the origin {0} is not allowed; see --allow-origin", quoted(*origin));
  return Error::success();
}

} // namespace tcad
