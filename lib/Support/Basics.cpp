#include "tcad/Support/Basics.h"

namespace tcad {

Error makeError(const std::string &message) {
  return llvm::make_error<llvm::StringError>(message, llvm::inconvertibleErrorCode());
}

Error withPlace(const std::string &place, Error error) {
  return llvm::handleErrors(std::move(error), [&](const llvm::ErrorInfoBase &cause) {
    return makeError(place + ": " + cause.message());
  });
}

} // namespace tcad
