// Equal layers are worked out once for each context: a deep model has few distinct ones.
#pragma once

#include "tcad/IR/Interfaces.h"

#include <mutex>
#include <unordered_map>

namespace tcad {

struct CachedLayer {
  /// Absent if the op is invalid, for `error`.
  std::optional<Layer> layer;
  std::string error;
  /// Whether it is valid for all symbol values.
  bool alwaysValid = false;
  SmallVector<mlir::Type, 1> resultTypes;
  OpCost cost;
};

class LayerCache {
public:
  /// `op` must be a layer op.
  static const CachedLayer &of(mlir::Operation *op);

  void addBuiltin(mlir::OperationName name) { builtins.insert(name); }
  bool isBuiltin(mlir::OperationName name) const { return builtins.contains(name); }

private:
  /// The op's name, its parameters and definition, and its operand types.
  using Key = SmallVector<const void *, 8>;
  struct KeyHash {
    size_t operator()(const Key &key) const { return llvm::hash_combine_range(key); }
  };

  Expected<const Stereotype *> stereotypeOf(mlir::Operation *op);
  Error fill(CachedLayer &entry, mlir::Operation *op);

  llvm::DenseSet<mlir::OperationName> builtins;
  std::mutex mutex;
  std::unordered_map<Key, CachedLayer, KeyHash> layers;
  llvm::DenseMap<mlir::Attribute, std::unique_ptr<Stereotype>> custom;
};

} // namespace tcad
