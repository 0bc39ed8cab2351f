#include "Sections.h"

#include "tcad/Support/Text.h"

namespace tcad {
namespace {

void addCounts(CostAnalysis &analysis) {
  Figures &figures = analysis.figures;
  const ParameterCounts &counts = analysis.parameters.total();
  figures.add("params.total", counts.total, Trust::Exact);
  figures.add("params.trainable", counts.trainable, Trust::Exact);
  figures.add("params.buffers", counts.buffers, Trust::Exact);
  if (analysis.parameters.bytesByDtype.empty())
    figures.set("params.bytesByDtype", Value::Map());
  for (const auto &[dtype, bytes] : analysis.parameters.bytesByDtype)
    figures.add("params.bytesByDtype." + nameOf(dtype).str(), {bytes, counts.bytes.complete},
                Trust::Exact);
  const Work &work = analysis.compute.total();
  figures.add("compute.macs", work.macs, Trust::Exact);
  figures.add("compute.elementwiseFlops", work.elementwise, Trust::Exact);
  figures.add("compute.flops", work.flops(), Trust::Exact);
  figures.add("memory.weightsBytes", counts.bytes, Trust::Exact);
  figures.add("memory.bufferBytes", counts.bufferBytes, Trust::Exact);
}

void addActivations(CostAnalysis &analysis) {
  Figures &figures = analysis.figures;
  mlir::Block &body = analysis.view.model()->getRegion(0).front();
  SmallVector<mlir::Value> inputs(body.getArguments());
  for (const ModelView::Op &layer : analysis.view.layers())
    if (layer.op->getNumOperands() == 0 && layer.op->getBlock() == &body)
      llvm::append_range(inputs, layer.op->getResults());
  figures.add("memory.inputBytes", analysis.bytesOf(inputs), Trust::Exact);
  figures.add("memory.outputBytes", analysis.bytesOf(llvm::to_vector(body.back().getOperands())),
              Trust::Exact);
  const Peak &peak = analysis.inferencePeak;
  figures.add("memory.peakActivations", peak.bytes, Trust::Modelled);
  bool isLocated = peak.step && peak.bytes.complete;
  figures.set("memory.peakAt", isLocated
                                   ? analysis.view.pathOf(analysis.inference.steps[*peak.step].node)
                                   : Value());
  figures.set("memory.peakTensors",
              isLocated ? describeLiveBuffers(analysis, analysis.inference, peak) : Value::List());
  const ParameterCounts &counts = analysis.parameters.total();
  figures.add("memory.infer.weights", counts.bytes, Trust::Exact);
  figures.add("memory.infer.overhead", counts.bufferBytes + peak.bytes, Trust::Modelled);
  figures.add("memory.infer.total", counts.bytes + counts.bufferBytes + peak.bytes,
              Trust::Modelled);
}

void addTrainingState(CostAnalysis &analysis) {
  Optimizer optimizer = analysis.options.optimizer.value_or(Optimizer::AdamW);
  if (!analysis.options.optimizer)
    analysis.assumptions.push_back({"optimizer", nameOf(optimizer), "the default"});
  const ParameterCounts &counts = analysis.parameters.total();
  analysis.figures.add("memory.train.weights", counts.bytes, Trust::Exact);
  analysis.figures.add("memory.train.grads", counts.gradientBytes, Trust::Modelled);
  analysis.figures.add("memory.train.optimizer", counts.optimizerBytes, Trust::Modelled);
  analysis.figures.set("memory.optimizerLabel", nameOf(optimizer));
}

} // namespace

Expected<mlir::Operation *> findModel(mlir::Operation *module, StringRef name) {
  SmallVector<mlir::Operation *> models;
  SmallVector<StringRef> names;
  for (mlir::Operation &op : module->getRegion(0).getOps())
    if (op.getName().getStringRef() == "tcad.model") {
      names.push_back(nodeNameOf(&op));
      if (name.empty() || name == names.back())
        models.push_back(&op);
    }
  if (names.empty())
    return makeError("the file holds no tcad.model");
  if (models.empty())
    return makeError("there is no model {0}{1}", quoted(name), suggest(name, names));
  if (models.size() > 1)
    return makeError("the file holds {0} models; choose one, as in model={1}", models.size(),
                     printable(names[0]));
  return models[0];
}

CostAnalysis::CostAnalysis(Options given, ModelView model, OperatingPoint at)
    : options(std::move(given)), view(std::move(model)), point(std::move(at)),
      parameters(countParameters(view, point, options)), compute(countCompute(view)),
      inference(traceInference(view, point, options)), inferencePeak(findPeak(inference, point)),
      liveBytes(liveBytesPerNode(view, inference, inferencePeak)), figures(point) {
  Notes notes = notesOf(view.model());
  facts = notes.facts;
  llvm::append_range(assumptions,
                     llvm::concat<const Assumption>(point.assumptions, notes.assumptions));
  llvm::append_range(
      findings, llvm::concat<const Finding>(notes.findings, point.findings, parameters.findings));
  llvm::append_range(unresolved,
                     llvm::concat<const Unresolved>(parameters.unresolved, compute.unresolved,
                                                    inference.unresolved));
}

Expected<std::unique_ptr<CostAnalysis>> CostAnalysis::run(mlir::Operation *model,
                                                          const Options &options) {
  TCAD_TRY(OperatingPoint point, OperatingPoint::resolve(model, options));
  ModelView view(model);
  TCAD_CHECK(view.checkAt(point.values));
  std::unique_ptr<CostAnalysis> analysis(
      new CostAnalysis(options, std::move(view), std::move(point)));
  for (auto add : {addCounts, addActivations, addTrainingState, addBudget})
    add(*analysis);
  // A node of several ops says each thing once.
  llvm::DenseSet<std::pair<NodeId, StringRef>> said;
  llvm::erase_if(analysis->unresolved, [&](const Unresolved &entry) {
    return !said.insert({entry.node, entry.metric}).second;
  });
  llvm::stable_sort(analysis->unresolved,
                    [](const Unresolved &a, const Unresolved &b) { return a.node < b.node; });
  return analysis;
}

std::string CostAnalysis::format() const {
  auto name = view.model()->getAttrOfType<mlir::StringAttr>("format");
  return name ? name.str() : "mlir";
}

Amount CostAnalysis::bytesOf(ArrayRef<mlir::Value> values) const {
  Amount sum;
  llvm::SmallDenseSet<mlir::Value> seen;
  for (mlir::Value value : values)
    if (seen.insert(value).second)
      sum += Amount::of(point.bytesOf(tensorOf(value.getType())));
  return sum;
}

} // namespace tcad
