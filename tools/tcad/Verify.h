// tcad verify: the static figures against PyTorch's own.
#pragma once

#include "CommandLine.h"

namespace tcad {

const Query &verifyCommand();

/// The exit status: 1 if they differ, and 2 if PyTorch could not run the model.
Expected<int> verify(const CommandLine &line);

} // namespace tcad
