// The arithmetic of one forward pass.
#pragma once

#include "tcad/Analysis/ModelView.h"

namespace tcad {

inline constexpr int64_t flopsPerMac = 2;

struct Work {
  Amount macs;
  /// All arithmetic that is not part of a contraction.
  Amount elementwise;

  Amount flops() const { return macs * flopsPerMac + elementwise; }
  Work &operator+=(const Work &other);
};

struct Compute {
  /// For each node, over its whole subtree and all its executions.
  std::vector<Work> perNode;
  std::vector<Unresolved> unresolved;

  const Work &total() const { return perNode[ModelView::root]; }
};

Compute countCompute(const ModelView &view);

} // namespace tcad
