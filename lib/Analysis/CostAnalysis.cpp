#include "Sections.h"

namespace tcad {
namespace {

DType findCommonestType(const ModelView &view, const Parameters &parameters,
                        const OperatingPoint &point) {
  std::map<DType, size_t> counts;
  for (const StoredWeight &weight : parameters.weights)
    if (isFloat(weight.dtype) && weight.role != WeightRole::Buffer)
      ++counts[weight.dtype];
  // Another dialect's function may take its weights as arguments.
  if (counts.empty())
    for (mlir::Type type : view.model()->getRegion(0).getArgumentTypes())
      if (std::optional<DType> dtype = tensorOf(type).dtype; dtype && isFloat(*dtype))
        ++counts[point.recast(*dtype)];
  return counts.empty() ? point.recast(DType::F32)
                        : llvm::max_element(counts, llvm::less_second())->first;
}

/// The operating point with every default filled in. Later sections add those that they choose.
void addOptions(CostAnalysis &analysis) {
  const Options &options = analysis.options;
  const OperatingPoint &point = analysis.point;
  auto valueOf = [&](const std::string &symbol) {
    return symbol.empty() ? Value() : point.valueOf(Expr::symbol(symbol));
  };
  Value::Map device = analysis.hardware.json.entries();
  llvm::erase_if(device, [](const auto &entry) { return entry.first == "sources"; });
  Value::Map resolved{
      {"B", valueOf(point.batch)},
      {"T", valueOf(point.sequence.empty() && analysis.hasTokens() ? "T" : point.sequence)},
      {"dtype", nameOf(analysis.modelType())},
      {"inferenceDtype", nameOf(options.inferenceDtype.value_or(analysis.modelType()))},
      {"kvDtype", nameOf(analysis.cacheType())},
      {"hardware", device},
      {"gpus", options.gpus ? Expr(*options.gpus) : options.parallel.devices()},
      {"parallel", options.parallel.toValue()},
      {"optimizer", nameOf(options.optimizer.value_or(Optimizer::AdamW))},
      {"recompute", nameOf(options.recompute)},
      {"flash", options.flash.value_or(true)},
      {"kernels", options.eager ? "eager" : "fused"},
      {"precision", options.autocast ? "autocast" : "mixed"}};
  if (point.values.contains("S"))
    resolved.emplace_back("S", valueOf("S"));
  for (const auto &[key, value] : resolved)
    analysis.figures.set("options." + key, value);
}

void addCompute(CostAnalysis &analysis) {
  const Work &work = analysis.compute.total();
  analysis.figures.add("compute.macs", work.macs, Trust::Exact);
  analysis.figures.add("compute.elementwiseFlops", work.elementwise, Trust::Exact);
  analysis.figures.add("compute.flops", work.flops(), Trust::Exact);
}

void addActivations(CostAnalysis &analysis) {
  Figures &figures = analysis.figures;
  mlir::Block &body = analysis.view.model()->getRegion(0).front();
  SmallVector<mlir::Value> inputs(body.getArguments());
  for (const ModelView::Op &layer : analysis.view.layers())
    if (ModelView::isInput(layer.op))
      llvm::append_range(inputs, layer.op->getResults());
  figures.add("memory.weightsBytes", analysis.parameters.total().bytes, Trust::Exact);
  figures.add("memory.bufferBytes", analysis.parameters.total().bufferBytes, Trust::Exact);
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
  figures.set("memory.timeline.inference", describeTimeline(analysis, analysis.inference, peak));
}

} // namespace

CostAnalysis::CostAnalysis(Options given, ModelView model, OperatingPoint at, Profile device)
    : options(std::move(given)), view(std::move(model)), point(std::move(at)),
      hardware(std::move(device)), parameters(countParameters(view, point, options)),
      compute(countCompute(view)), inference(traceInference(view, point, options)),
      inferencePeak(findPeak(inference, point)),
      liveBytes(liveBytesPerNode(view, inference, inferencePeak)), figures(point),
      commonestType(findCommonestType(view, parameters, point)) {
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

Expected<std::unique_ptr<CostAnalysis>>
CostAnalysis::run(mlir::Operation *model, const Options &options, ArrayRef<Finding> earlier) {
  UnchangedIR unchanged;
  TCAD_TRY(Profile hardware, chooseProfile(options));
  TCAD_TRY(OperatingPoint point, OperatingPoint::resolve(model, options));
  ModelView view(model);
  TCAD_CHECK(view.checkAt(point.values));
  std::unique_ptr<CostAnalysis> analysis(
      new CostAnalysis(options, std::move(view), std::move(point), std::move(hardware)));
  llvm::append_range(analysis->findings, earlier);
  for (auto add : {addOptions, addWeights, addCompute, addPerToken, addActivations, addServing,
                   addTraining, addBudget, applyRules})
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

bool CostAnalysis::hasTokens() const { return !point.sequence.empty() || format() == "design"; }

DType CostAnalysis::cacheType() const {
  return options.kvDtype.value_or(options.inferenceDtype.value_or(modelType()));
}

std::optional<double> CostAnalysis::mfu() const {
  return options.mfu ? options.mfu->toDouble() : hardware.typicalMfu;
}

} // namespace tcad
