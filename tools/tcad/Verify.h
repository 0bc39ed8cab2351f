// tcad verify: the static figures against PyTorch's own.
#pragma once

#include "CommandLine.h"

namespace tcad {

const Query &verifyCommand();

/// False if they differ, or if PyTorch could not run; its output says which.
Expected<bool> verify(const CommandLine &line);

} // namespace tcad
