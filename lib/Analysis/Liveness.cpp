#include "tcad/Analysis/Liveness.h"

namespace tcad {
namespace {

/// The change in live bytes at the start of each step.
template <typename Number, typename Size>
std::vector<Number> changesOf(const Trace &trace, Size sizeOf) {
  std::vector<Number> changes(trace.steps.size() + 1);
  for (auto [at, buffer] : llvm::enumerate(trace.buffers)) {
    changes[buffer.firstStep] += sizeOf(at);
    changes[buffer.lastStep + 1] += -sizeOf(at);
  }
  changes.pop_back();
  return changes;
}

Expr peakFormula(const Trace &trace) {
  RunningMax peak;
  Expr live;
  for (const Expr &change :
       changesOf<Expr>(trace, [&](size_t at) { return trace.buffers[at].bytes; })) {
    live += change;
    if (!change.isZero())
      peak.add(live);
  }
  return peak.result();
}

} // namespace

Peak findPeak(const Trace &trace, const OperatingPoint &point) {
  Peak peak{{peakFormula(trace), trace.unresolved.empty()}};
  std::vector<Rational> sizes;
  for (const Trace::Buffer &buffer : trace.buffers) {
    std::optional<Rational> size = buffer.bytes.evaluate(point.values);
    if (!size)
      return peak;
    sizes.push_back(*size);
  }
  peak.timeline = changesOf<Rational>(trace, [&](size_t at) { return sizes[at]; });
  for (size_t step = 1; step < peak.timeline.size(); ++step)
    peak.timeline[step] += peak.timeline[step - 1];
  if (peak.timeline.empty())
    return peak;
  size_t step = llvm::max_element(peak.timeline) - peak.timeline.begin();
  peak.step = step;
  for (auto [at, buffer] : llvm::enumerate(trace.buffers))
    if (buffer.firstStep <= step && step <= buffer.lastStep && sizes[at].sign() > 0)
      peak.live.push_back(at);
  llvm::stable_sort(peak.live, [&](size_t a, size_t b) { return sizes[a] > sizes[b]; });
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
