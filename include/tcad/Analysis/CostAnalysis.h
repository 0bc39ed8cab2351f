// Everything that tcad knows about a model at one operating point. An embedder gets the numbers
// from here, without running a pass.
#pragma once

#include "tcad/Analysis/Compute.h"
#include "tcad/Analysis/Figures.h"
#include "tcad/Analysis/Liveness.h"
#include "tcad/Analysis/Parameters.h"

namespace tcad {

/// The one model in `module`, or the one called `name`.
Expected<mlir::Operation *> findModel(mlir::Operation *module, StringRef name = "");

class CostAnalysis {
public:
  /// Fails if the model is invalid at the operating point. `model` must outlive the result.
  static Expected<std::unique_ptr<CostAnalysis>> run(mlir::Operation *model,
                                                     const Options &options);

  /// A node's path, type, shapes, figures and formulas: its row in the JSON report.
  Value describeNode(NodeId node, bool withFormulas = true) const;
  /// `{path, name, metric, reason, cause}` for each figure that cannot be known.
  Value::List describeUnresolved() const;
  /// The kind of file that the model came from.
  std::string format() const;
  /// The bytes of one execution's `values`.
  Amount bytesOf(ArrayRef<mlir::Value> values) const;

  const Options options;
  const ModelView view;
  const OperatingPoint point;
  const Parameters parameters;
  const Compute compute;
  const Trace inference;
  const Peak inferencePeak;
  const std::vector<std::optional<Rational>> liveBytes;

  Figures figures;
  std::vector<Unresolved> unresolved;
  std::vector<Assumption> assumptions;
  std::vector<Finding> findings;
  /// Facts about the whole model that its importer recorded.
  Value facts;

  CostAnalysis(const CostAnalysis &) = delete;
  CostAnalysis &operator=(const CostAnalysis &) = delete;

private:
  CostAnalysis(Options options, ModelView view, OperatingPoint point);
};

} // namespace tcad
