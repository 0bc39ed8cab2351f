// Memory in training: state for each weight, and activations by liveness.
#include "Sections.h"

namespace tcad {
namespace {

using Use = Trace::Use;

Amount sumOf(const Trace &trace, function_ref<bool(const Trace::Buffer &)> counts) {
  Amount sum(0, trace.unresolved.empty());
  for (const Trace::Buffer &buffer : trace.buffers)
    if (counts(buffer))
      sum += buffer.bytes;
  return sum;
}

bool isSaved(const Trace::Buffer &buffer) { return buffer.use == Use::Saved; }

/// Adds weights, gradients and optimizer state as one device holds them, and returns their sum.
Amount addState(CostAnalysis &analysis, const std::string &prefix, const Parallel &parallel) {
  const ParameterCounts &counts = analysis.parameters.total();
  Amount parts[] = {
      {0, counts.bytes.complete}, {0, counts.trainable.complete}, {0, counts.trainable.complete}};
  for (const StoredWeight &weight : analysis.parameters.weights) {
    if (weight.role == WeightRole::Buffer)
      continue;
    TrainingState state = trainingState(weight, analysis.options);
    Expr share = shareOnDevice(weight, parallel);
    // ZeRO divides among all devices that hold the same weight.
    Expr zeroShare =
        share / (Expr(parallel.dp) * parallel.cp * (weight.copies.inExperts ? 1 : parallel.ep));
    parts[0] += state.weight * (parallel.zero >= 3 ? zeroShare : share);
    parts[1] += state.gradient * (parallel.zero >= 2 ? zeroShare : share);
    parts[2] += state.optimizer * (parallel.zero >= 1 ? zeroShare : share);
  }
  Amount total;
  for (auto [key, part] : llvm::zip(std::array{"weights", "grads", "optimizer"}, parts)) {
    analysis.figures.add(prefix + key, part.wholeBytes(), Trust::Modelled);
    total += part.wholeBytes();
  }
  return total;
}

/// The most activations on any stage of a 1F1B pipeline: the first holds several micro-batches of
/// its layers, and the last holds one and the logits.
Amount onWorstStage(const CostAnalysis &analysis, const Trace &trace, const Amount &peak) {
  const Parallel &parallel = analysis.options.parallel;
  if (parallel.pp == 1)
    return peak;
  std::vector<NodeId> layers = findStackLayers(analysis.view);
  auto isStacked = [&](const Trace::Buffer &buffer) {
    return isSaved(buffer) && (layers[buffer.node] != ModelView::root ||
                               !analysis.view.nodes()[buffer.node].copies.executed.isOne());
  };
  Expr stack = sumOf(trace, isStacked).known;
  Expr logits =
      sumOf(trace, [](const Trace::Buffer &b) { return b.isLogits && b.use != Use::Result; }).known;
  Expr inFlight = parallel.interleave > 1
                      ? parallel.pp + Expr(parallel.pp - 1) / parallel.interleave
                      : Expr(parallel.pp);
  if (analysis.options.globalBatch && !analysis.point.batch.empty())
    inFlight =
        min(inFlight, ceilDiv(*analysis.options.globalBatch,
                              Expr::symbol(analysis.point.batch) * parallel.dp * parallel.ep));
  Expr working = peak.known - stack;
  return {
      max(stack * inFlight / parallel.pp + max(working - logits, 0), stack / parallel.pp + working),
      peak.complete};
}

std::string tensorName(const CostAnalysis &analysis, const Trace::Buffer &buffer) {
  auto result = llvm::dyn_cast_if_present<mlir::OpResult>(buffer.value);
  std::string port = !result                                    ? "extra"
                     : result.getOwner()->getNumOperands() == 0 ? "x"
                     : result.getOwner()->getNumResults() == 1
                         ? "y"
                         : "y" + std::to_string(result.getResultNumber());
  if (buffer.use == Use::SavedByLoss || (buffer.isLogits && !result))
    port = "loss";
  return analysis.view.pathOf(buffer.node) + ":" + port +
         (buffer.use == Use::Gradient ? ".grad" : "");
}

void addBreakdown(CostAnalysis &analysis, const Trace &trace, const Peak &peak) {
  Breakdown byPath;
  Breakdown byTensor;
  Amount logits(0, peak.bytes.complete);
  for (size_t index : peak.live) {
    const Trace::Buffer &buffer = trace.buffers[index];
    byPath.add(analysis.view.pathOf(buffer.node), buffer.bytes);
    byTensor.add(tensorName(analysis, buffer), buffer.bytes);
    logits += buffer.isLogits ? buffer.bytes : 0;
  }
  Figures &figures = analysis.figures;
  figures.set("memory.train.logits",
              peak.step && logits.complete ? analysis.point.valueOf(logits.known) : Value(),
              Trust::Modelled);
  if (analysis.options.autocast)
    figures.add("memory.train.castWeights",
                sumOf(trace, [](const Trace::Buffer &b) { return b.use == Use::CastWeight; }),
                Trust::Modelled);
  figures.set("memory.train.activationsByPath", byPath.at(analysis.point));
  figures.set("memory.train.activationsByTensor", byTensor.at(analysis.point));
}

void addAssumptions(CostAnalysis &analysis, const Trace &trace) {
  const Options &options = analysis.options;
  StringRef optimizer = nameOf(options.optimizer.value_or(Optimizer::AdamW));
  if (!options.optimizer)
    analysis.assumptions.push_back({"optimizer", optimizer, "the default"});
  if (trace.assumesLoss)
    analysis.assumptions.push_back(
        {"loss", "cross-entropy", "the model has no loss of its own to train with"});
  if (!options.flash && analysis.figures.amount("flops.fwdAttentionUnmasked").known != 0)
    analysis.assumptions.push_back(
        {"flash", true, "attention is one kernel that stores no scores"});
  analysis.figures.set("memory.optimizerLabel", optimizer);
  analysis.figures.set("memory.notes",
                       Value::List{"Allocator overhead and kernel workspaces are not included."});
  analysis.figures.set("memory.errors", Value::List());
}

} // namespace

void addTraining(CostAnalysis &analysis) {
  Figures &figures = analysis.figures;
  const Parallel &parallel = analysis.options.parallel;
  auto traceWith = [&](const Parallel &split) {
    return traceTraining(analysis.view, analysis.point, analysis.options, analysis.parameters,
                         split);
  };
  Trace trace = traceWith({});
  llvm::append_range(analysis.unresolved, trace.unresolved);
  figures.add("compute.backwardMacs", trace.backwardMacs, Trust::Exact);
  figures.add("compute.recomputedMacs", trace.recomputedMacs, Trust::Modelled);
  Amount saved = sumOf(trace, isSaved);
  figures.add("memory.savedForBackward", saved, Trust::Modelled);
  if (saved.complete) {
    analysis.savedBytes.resize(analysis.view.nodes().size());
    for (const Trace::Buffer &buffer : trace.buffers)
      if (isSaved(buffer))
        analysis.savedBytes[buffer.node] += buffer.bytes;
    analysis.view.rollUp(analysis.savedBytes);
  }
  Peak whole = findPeak(trace, analysis.point);
  figures.add("memory.trainPeak", whole.bytes, Trust::Modelled);
  figures.set("memory.trainPeakTensors", whole.step && whole.bytes.complete
                                             ? describeLiveBuffers(analysis, trace, whole)
                                             : Value::List());
  figures.set("memory.timeline.training", describeTimeline(analysis, trace, whole));

  Peak activations = findPeak(trace, analysis.point, /*countsWeightGradients=*/false);
  Amount state = addState(analysis, "memory.train.", {});
  figures.add("memory.train.activations", activations.bytes, Trust::Modelled);
  figures.add("memory.train.total", state + activations.bytes, Trust::Modelled);
  addBreakdown(analysis, trace, activations);
  addAssumptions(analysis, trace);

  if (parallel.tp > 1 || parallel.cp > 1) {
    trace = traceWith(parallel);
    saved = sumOf(trace, isSaved);
    activations = findPeak(trace, analysis.point, /*countsWeightGradients=*/false);
  }
  state = addState(analysis, "memory.train.perGpu.", parallel);
  Amount here = onWorstStage(analysis, trace, activations.bytes).wholeBytes();
  figures.add("memory.train.perGpu.savedForBackward", saved.wholeBytes(), Trust::Modelled);
  figures.add("memory.train.perGpu.activations", here, Trust::Modelled);
  figures.add("memory.train.perGpu.total", state + here, Trust::Modelled);
}

} // namespace tcad
