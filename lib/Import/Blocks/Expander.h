// Runs a block's statements against a ModelBuilder.
#pragma once

#include "Block.h"

#include "tcad/Import/ModelBuilder.h"

namespace tcad {

/// A value of the IR as a tensor of the formula language, or `none` if it is null.
Value wrap(mlir::Value value);

class Expander {
public:
  explicit Expander(ModelBuilder &builder) : builder(builder) {}

  /// Builds `node` as an instance of `block`. `inputs` follow the block's ports; a null one is an
  /// optional port left out. Mistakes go to the builder.
  Values expand(const Block &block, const Node &node, const Value::Map &arguments,
                ArrayRef<mlir::Value> inputs);

private:
  class Frame;

  ModelBuilder &builder;
  size_t depth = 0;
};

} // namespace tcad
