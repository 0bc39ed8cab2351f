// Everything that tcad knows about a model at one operating point. An embedder gets the numbers
// from here, without running a pass.
#pragma once

#include "tcad/Analysis/Compute.h"
#include "tcad/Analysis/Figures.h"
#include "tcad/Analysis/Liveness.h"
#include "tcad/Hardware/Profile.h"

namespace tcad {

/// The one model in `module`, or the one called `name`. Without a `tcad.model`, a function is one.
Expected<mlir::Operation *> findModel(mlir::Operation *module, StringRef name = "");
/// Fails unless `op` has the one region of one block that an analysis needs.
Error checkIsModel(mlir::Operation *op);

class CostAnalysis {
public:
  /// Fails if the model is invalid at the operating point. `model` must outlive the result.
  /// `earlier` are findings of its import that are not in the IR.
  static Expected<std::unique_ptr<CostAnalysis>> run(mlir::Operation *model, const Options &options,
                                                     ArrayRef<Finding> earlier = {});

  /// A node's path, type, shapes, figures and formulas: its row in the JSON report.
  Value describeNode(NodeId node, bool withFormulas = true) const;
  /// The same row, an entry at a time.
  void forEachEntry(NodeId id, bool withFormulas,
                    function_ref<void(StringRef, const Value &)> add) const;
  /// `{path, name, metric, reason, cause}` for each figure that cannot be known.
  Value::List describeUnresolved() const;
  /// `{shape, numeric, dtype}`: the first keeps the symbols, and the second has their values.
  Value describeTensor(mlir::Type type) const;
  /// Factored.
  std::string textOf(const Expr &formula) const;
  /// The kind of file that the model came from.
  std::string format() const;
  /// Whether the per-token figures apply: to a design, or to a model with a sequence.
  bool hasTokens() const;
  /// The floating-point type that most of the model is in.
  DType modelType() const { return commonestType; }
  DType cacheType() const;
  /// As given, else typical of the device.
  std::optional<double> mfu() const;
  /// The bytes of one execution's `values`.
  Amount bytesOf(ArrayRef<mlir::Value> values) const;

  const Options options;
  const ModelView view;
  const OperatingPoint point;
  const Profile hardware;
  const Parameters parameters;
  const Compute compute;
  const Trace inference;
  const Peak inferencePeak;
  const std::vector<std::optional<Rational>> liveBytes;

  /// For each node, the bytes that it makes and the backward pass keeps. Empty if that is unknown.
  std::vector<Expr> savedBytes;
  Figures figures;
  std::vector<Unresolved> unresolved;
  std::vector<Assumption> assumptions;
  std::vector<Finding> findings;
  /// `{rule, path, from, to}` for each finding whose severity the document changed.
  Value::List overridden;
  /// Facts about the whole model that its importer recorded.
  Value facts;

  CostAnalysis(const CostAnalysis &) = delete;
  CostAnalysis &operator=(const CostAnalysis &) = delete;

private:
  CostAnalysis(Options options, ModelView view, OperatingPoint point, Profile hardware);

  DType commonestType;
  /// What describing one node has worked out, for the many that are like it.
  struct Memo;
  static std::shared_ptr<Memo> makeMemo();
  std::shared_ptr<Memo> memo = makeMemo();
};

} // namespace tcad
