// A config's `quantization_config`, which changes how weights are stored and not how many there
// are.
#pragma once

#include "tcad/Import/ModelBuilder.h"

namespace tcad::config {

/// Marks the weights of the linear layers that the method converts. What is not
/// understood is said so through `builder`.
void applyQuantization(ModelBuilder &builder, const Value &settings);

} // namespace tcad::config
