// NCHW or NHWC for each op that works on images.
#pragma once

#include "tcad/Planning/KernelGraph.h"

namespace tcad {

StringRef nameOf(ImageLayout layout);
Expected<ImageLayout> readImageLayout(StringRef name);

/// A choice between two labels for each of some ops, where a tensor is converted once if its ends
/// do not all have one label.
struct LayoutProblem {
  struct Link {
    /// Of `choices`.
    SmallVector<uint32_t, 3> ends;
    /// For each layout, whether some end can take nothing else.
    std::array<bool, 2> isFixed{};
    double seconds = 0;
  };

  /// For each op, what each layout costs it.
  std::vector<std::array<double, 2>> choices;
  std::vector<Link> links;

  static bool isConverted(const Link &link, ArrayRef<ImageLayout> layouts);
  double secondsOf(ArrayRef<ImageLayout> layouts) const;
  /// The cheapest, by a minimum cut. Where both are as good, NCHW.
  std::vector<ImageLayout> solve() const;
};

struct LayoutPlan {
  struct Region {
    ImageLayout layout;
    std::vector<KernelGraph::Id> ops;
  };
  struct Conversion {
    KernelGraph::Id tensor;
    double seconds;
  };

  /// Connected ops of one layout.
  std::vector<Region> regions;
  std::vector<Conversion> conversions;
  /// The time that all transposition takes: in this plan, and with every op in one layout.
  double seconds = 0;
  std::array<double, 2> uniformSeconds{};
};

/// A convolution in another layout than `native` transposes its input and result for itself. By
/// default that is NHWC where the product runs on a matrix unit, and NCHW elsewhere.
Expected<LayoutPlan> planLayout(const KernelGraph &graph, const Profile &device,
                                std::optional<ImageLayout> native = std::nullopt);

} // namespace tcad
