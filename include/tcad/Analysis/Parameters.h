// What a model stores, and what training stores for each of its weights.
#pragma once

#include "tcad/Analysis/ModelView.h"
#include "tcad/Analysis/OperatingPoint.h"

namespace tcad {

struct StoredWeight {
  mlir::Operation *op;
  NodeId node;
  /// After the `freeze` option.
  WeightRole role;
  /// The type that it is computed in.
  DType dtype;
  /// Of one copy.
  Expr elements;
  ModelView::Copies copies;
  /// Tensor parallelism splits matrices, and copies vectors to every device.
  bool isMatrix;
  /// Of one copy, by the types in memory, quantisation scales included.
  SmallVector<std::pair<DType, Expr>, 1> bytes;

  Expr totalElements() const { return elements * copies.stored; }
  Expr totalBytes() const;
};

struct ParameterCounts {
  Amount total;
  Amount trainable;
  /// Those that one token meets.
  Amount active;
  Amount bytes;
  /// Stored with the model, but not parameters.
  Amount buffers;
  Amount bufferBytes;
  Amount gradientBytes;
  Amount optimizerBytes;

  ParameterCounts &operator+=(const ParameterCounts &other);
};

struct Parameters {
  std::vector<StoredWeight> weights;
  /// For each node, over its whole subtree and all its copies.
  std::vector<ParameterCounts> perNode;
  std::map<DType, Expr> bytesByDtype;
  std::vector<Unresolved> unresolved;
  std::vector<Finding> findings;

  const ParameterCounts &total() const { return perNode[ModelView::root]; }
};

Parameters countParameters(const ModelView &view, const OperatingPoint &point,
                           const Options &options);

/// Bytes that training keeps for all copies of a weight.
struct TrainingState {
  Expr weight;
  Expr gradient;
  /// With the fp32 master copy of a narrower weight.
  Expr optimizer;
};

TrainingState trainingState(const StoredWeight &weight, const Options &options);

} // namespace tcad
