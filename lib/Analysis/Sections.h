// The parts of the report that are worked out from the basic analyses, in the order they run.
#pragma once

#include "tcad/Analysis/CostAnalysis.h"

namespace tcad {

/// `budget.*`, and a warning for what does not fit.
void addBudget(CostAnalysis &analysis);

/// The greatest value of `symbol` at which `bytes` is within `budget`: 0 if there is none, and
/// `none` if there is no limit or another symbol has no value. `bytes` must not fall as it grows.
Value largestThatFits(const Expr &bytes, StringRef symbol, Bindings values, const Rational &budget);

/// `{path, shape, dtype, bytes}` of the buffers live at a peak.
Value describeLiveBuffers(const CostAnalysis &analysis, const Trace &trace, const Peak &peak);

} // namespace tcad
