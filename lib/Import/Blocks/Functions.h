// The functions that blocks have besides the built-in ones. docs/blocks.md lists them.
#pragma once

#include "Pattern.h"

#include "tcad/Import/ModelBuilder.h"

namespace tcad {

struct BlockContext {
  ModelBuilder &builder;
  /// The block's variables, and then the model's symbols.
  const Scope &scope;
  const PatternMatcher *patterns;
  StringRef library;
};

/// Nothing if there is no function of that name.
Expected<std::optional<Value>> callBlockFunction(const BlockContext &context, StringRef name,
                                                 ArrayRef<Value> args);

} // namespace tcad
