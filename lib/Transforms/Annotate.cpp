#include "tcad/Transforms/Transforms.h"

namespace tcad {
namespace {

/// Puts a figure on the last op of each node: its formula, or why it is unknown.
void annotate(const ModelView &view, StringRef name, ArrayRef<Unresolved> unresolved,
              function_ref<std::optional<Amount>(NodeId)> figure) {
  std::vector<StringRef> reasons(view.nodes().size());
  for (const Unresolved &entry : unresolved)
    for (NodeId node = entry.node; reasons[node].empty(); node = view.nodes()[node].parent)
      reasons[node] = entry.reason;
  mlir::MLIRContext *context = view.model()->getContext();
  auto key = mlir::StringAttr::get(context, name);
  for (auto [id, node] : llvm::enumerate(view.nodes())) {
    if (node.ops.empty())
      continue;
    std::optional<Amount> amount = figure(id);
    if (!amount || (amount->complete && amount->known.isZero() && id != ModelView::root))
      node.ops.back()->removeDiscardableAttr(key);
    else
      node.ops.back()->setDiscardableAttr(
          key, attributeOf(context, amount->complete ? Value(amount->known) : Value(reasons[id])));
  }
}

} // namespace

void annotateParameters(const ModelView &view, const Parameters &parameters) {
  constexpr std::pair<StringRef, Amount ParameterCounts::*> figures[] = {
      {"tcad.params", &ParameterCounts::total},
      {"tcad.trainable", &ParameterCounts::trainable},
      {"tcad.buffers", &ParameterCounts::buffers}};
  for (const auto &figure : figures)
    annotate(view, figure.first, parameters.unresolved,
             [&](NodeId node) { return parameters.perNode[node].*figure.second; });
}

void annotateCompute(const ModelView &view, const Compute &compute) {
  annotate(view, "tcad.macs", compute.unresolved,
           [&](NodeId node) { return compute.perNode[node].macs; });
  annotate(view, "tcad.flops", compute.unresolved,
           [&](NodeId node) { return compute.perNode[node].flops(); });
}

void annotateLiveness(const ModelView &view, const Trace &trace, const Peak &peak) {
  std::vector<std::optional<Rational>> live = liveBytesPerNode(view, trace, peak);
  annotate(view, "tcad.live_bytes", {}, [&](NodeId node) -> std::optional<Amount> {
    const std::optional<Rational> &bytes = live[node];
    if (!bytes || !peak.bytes.complete || node == ModelView::root)
      return std::nullopt;
    return Amount(*bytes);
  });
  annotate(view, "tcad.peak_bytes", trace.unresolved, [&](NodeId node) {
    return node == ModelView::root ? std::optional(peak.bytes) : std::nullopt;
  });
}

void removeAnnotations(mlir::Operation *model) {
  model->walk([](mlir::Operation *op) {
    for (mlir::NamedAttribute attribute : llvm::to_vector(op->getDiscardableAttrs()))
      if (attribute.getName().strref().starts_with("tcad.") &&
          attribute.getName() != alongsideAttrName)
        op->removeDiscardableAttr(attribute.getName());
  });
}

} // namespace tcad
