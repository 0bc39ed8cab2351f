#include "tcad/Analysis/Liveness.h"

namespace tcad {
namespace {

using SizeOf = function_ref<const Expr &(size_t)>;

/// Calls `use` with the change in live bytes at the start of each step.
void forEachChange(const Trace &trace, SizeOf sizeOf, function_ref<void(const Expr &)> use) {
  // Kept apart, most of these are one buffer's formula and take no memory of their own.
  std::vector<Expr> made(trace.steps.size()), freed(trace.steps.size() + 1);
  for (auto [at, buffer] : llvm::enumerate(trace.buffers)) {
    made[buffer.firstStep] += sizeOf(at);
    freed[buffer.lastStep + 1] += sizeOf(at);
  }
  for (auto [more, less] : llvm::zip(made, freed))
    use(more == less ? 0 : more - less);
}

Expr peakFormula(const Trace &trace, SizeOf sizeOf) {
  RunningMax peak;
  std::optional<Expr> live;
  forEachChange(trace, sizeOf, [&](const Expr &change) {
    // A step that the next one only adds to cannot be the peak.
    if (!live)
      live.emplace();
    else if (!provablyAtLeast(change, 0))
      peak.add(*live);
    *live += change;
  });
  peak.add(live.value_or(0));
  return peak.result();
}

} // namespace

StringRef nameOf(Trace::Phase phase) {
  static constexpr StringRef names[] = {"forward", "loss", "recompute", "backward"};
  return names[static_cast<size_t>(phase)];
}

StringRef nameOf(Trace::Use use) {
  static constexpr StringRef names[] = {
      "result",     "temporary",   "saved",    "saved by the loss",
      "recomputed", "cast weight", "gradient", "weight gradient"};
  return names[static_cast<size_t>(use)];
}

std::vector<NodeId> findStackLayers(const ModelView &view) {
  ArrayRef<ModelView::Node> nodes = view.nodes();
  auto isGroup = [&](NodeId node) { return !nodes[node].children.empty(); };
  std::vector<bool> isChain(nodes.size());
  for (const ModelView::Op &container : view.containers())
    if (llvm::cast<ContainerOpInterface>(container.op).getRepetition().carried > 0)
      isChain[container.node] = true;
  bool hasChains = llvm::is_contained(isChain, true);
  std::vector<NodeId> layers(nodes.size(), ModelView::root);
  for (NodeId node = 1; node < nodes.size(); ++node) {
    NodeId parent = nodes[node].parent;
    // A pass is one layer, unless it holds blocks. With no repeat, numbered scopes are the layers.
    bool isLayer = isChain[node] ? llvm::none_of(nodes[node].children, isGroup)
                   : hasChains   ? isChain[parent] && isGroup(node)
                                 : isGroup(node) && llvm::isDigit(("_" + nodes[node].name).back());
    layers[node] = layers[parent] != ModelView::root ? layers[parent]
                   : isLayer                         ? node
                                                     : ModelView::root;
  }
  return layers;
}

Peak findPeak(const Trace &trace, const OperatingPoint &point, bool countsWeightGradients) {
  const Expr nothing;
  auto sizeOf = [&](size_t at) -> const Expr & {
    const Trace::Buffer &buffer = trace.buffers[at];
    return countsWeightGradients || buffer.use != Trace::Use::WeightGradient ? buffer.bytes
                                                                             : nothing;
  };
  Peak peak{{peakFormula(trace, sizeOf), trace.unresolved.empty()}};
  std::vector<Expr> sizes;
  sizes.reserve(trace.buffers.size());
  for (size_t at = 0; at < trace.buffers.size(); ++at)
    if (!sizes.emplace_back(sizeOf(at).substitute(point.values)).isConstant())
      return peak;
  auto numberOf = [](const Expr &bytes) { return bytes.constant().value_or(0); };
  Expr live;
  peak.timeline.reserve(trace.steps.size());
  forEachChange(
      trace, [&](size_t at) -> const Expr & { return sizes[at]; },
      [&](const Expr &change) { peak.timeline.push_back(numberOf(live += change)); });
  if (peak.timeline.empty())
    return peak;
  size_t step = llvm::max_element(peak.timeline) - peak.timeline.begin();
  peak.step = step;
  for (auto [at, buffer] : llvm::enumerate(trace.buffers))
    if (buffer.firstStep <= step && step <= buffer.lastStep && numberOf(sizes[at]).sign() > 0)
      peak.live.push_back(at);
  llvm::stable_sort(peak.live, [&](size_t a, size_t b) {
    return sizes[a] != sizes[b] && numberOf(sizes[a]) > numberOf(sizes[b]);
  });
  return peak;
}

std::vector<std::optional<Rational>> liveBytesPerNode(const ModelView &view, const Trace &trace,
                                                      const Peak &peak) {
  std::vector<std::optional<Rational>> most(view.nodes().size());
  for (auto [step, bytes] : llvm::zip(trace.steps, peak.timeline))
    most[step.node] = std::max(most[step.node], std::optional(bytes));
  for (NodeId node = most.size() - 1; node != ModelView::root; --node) {
    std::optional<Rational> &parent = most[view.nodes()[node].parent];
    parent = std::max(parent, most[node]);
  }
  return most;
}

} // namespace tcad
