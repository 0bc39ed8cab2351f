// When each buffer of activations exists, and the most that exist at once.
#pragma once

#include "tcad/Analysis/ModelView.h"
#include "tcad/Analysis/OperatingPoint.h"

namespace tcad {

/// A run of the model as a line of steps. A repeat shows only the passes that differ in memory.
struct Trace {
  struct Step {
    NodeId node;
  };
  struct Buffer {
    /// A formula in the run-time symbols, over all parallel copies.
    Expr bytes;
    /// It is live during both of these steps, and all between.
    size_t firstStep;
    size_t lastStep;
    /// The node that allocates it.
    NodeId node;
    /// The result that it holds; null for a temporary.
    mlir::Value value;
  };

  std::vector<Step> steps;
  /// Those of unknown size are here with 0 bytes.
  std::vector<Buffer> buffers;
  std::vector<Unresolved> unresolved;
};

/// Inference in the order of the IR. Losses do not run, and the caller holds the inputs.
Trace traceInference(const ModelView &view, const OperatingPoint &point, const Options &options);

struct Peak {
  /// A formula in the run-time symbols.
  Amount bytes;
  /// Live bytes during each step at the operating point. Empty if a symbol has no value.
  std::vector<Rational> timeline;
  /// The first step with the most, if there is a timeline.
  std::optional<size_t> step;
  /// The buffers live then, largest first.
  std::vector<size_t> live;
};

Peak findPeak(const Trace &trace, const OperatingPoint &point);

/// For each node, the most bytes live during any step of its subtree.
std::vector<std::optional<Rational>> liveBytesPerNode(const ModelView &view, const Trace &trace,
                                                      const Peak &peak);

} // namespace tcad
