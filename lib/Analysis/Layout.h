// The order of a tensor's axes in memory, which decides whether a reshape is a view or a copy.
#pragma once

#include "tcad/Symbolic/Value.h"

namespace tcad {

struct Layout {
  /// Axes from the outermost to the innermost. Empty means contiguous.
  SmallVector<int64_t, 4> order;

  bool operator==(const Layout &) const = default;

  /// The layout of a result whose axis `i` takes the place of this one's `axisOrder[i]`.
  Layout reordered(ArrayRef<int64_t> axisOrder) const;
  /// The layout of a view with another shape; nothing if that needs a copy.
  std::optional<Layout> reshaped(ArrayRef<Expr> from, ArrayRef<Expr> to) const;
};

} // namespace tcad
