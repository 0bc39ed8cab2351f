// How an op runs, as far as a compiler that groups ops into kernels cares.
#pragma once

#include <cstdint>

namespace tcad {

enum class KernelKind : uint8_t {
  /// A kernel that nothing joins.
  Opaque,
  /// Each element of the result needs one of each operand.
  Pointwise,
  /// It works on whole rows.
  Reduction,
  /// A matrix product or a convolution, which can take an epilogue.
  Product,
  /// It only moves data.
  Copy,
  /// A library routine that iterates, such as an inverse.
  Solver,
  /// No kernel at all.
  View,
};

enum class ImageLayout : uint8_t { Nchw, Nhwc };

} // namespace tcad
