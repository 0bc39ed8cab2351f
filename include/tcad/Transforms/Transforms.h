// Changes to the IR, as library calls.
#pragma once

#include "tcad/Analysis/CostAnalysis.h"

namespace tcad {

// Annotations are output only: nothing reads them back.
void annotateParameters(const ModelView &view, const Parameters &parameters);
void annotateCompute(const ModelView &view, const Compute &compute);
void annotateLiveness(const ModelView &view, const Trace &trace, const Peak &peak);
void removeAnnotations(mlir::Operation *model);

/// Replaces symbols by `values`, and works out the types again.
Error bindSymbols(mlir::Operation *model, const Bindings &values);

/// Writes out the copies of every repeat. Fails, changing nothing, if a count is not a number or
/// more than `maxOps` ops would result.
Error expandRepeats(mlir::Operation *model, uint64_t maxOps);

} // namespace tcad
