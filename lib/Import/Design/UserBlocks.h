// The composites that a design defines for itself, under `defs`.
#pragma once

#include "Symbols.h"

namespace tcad::design {

class UserBlocks {
public:
  static constexpr size_t maxExpandedNodes = 100'000;

  /// Reports each definition that cannot be loaded, and leaves it out.
  UserBlocks(ModelBuilder &builder, const Value &definitions);

  /// Null if there is none.
  const Value *find(StringRef type) const;
  SmallVector<StringRef> names() const;
  /// Fails if `graph` would expand without end, or to too many nodes.
  Error checkSize(const Value &graph);

  /// The graph of one instance, with each `$name` replaced. `values` gets the numeric parameters.
  static Expected<Value> instantiate(const Value &definition, const Value &arguments,
                                     Symbols &symbols, Value::Map &values);

private:
  Expected<size_t> sizeOf(const Value &graph, SmallVector<StringRef> &inside);

  llvm::StringMap<Value> loaded;
  llvm::StringMap<size_t> sizes;
};

} // namespace tcad::design
