// The report for a person.
#include "Sections.h"

#include "tcad/Report/Report.h"
#include "tcad/Support/Text.h"
#include "tcad/Support/Units.h"

#include "llvm/ADT/MapVector.h"

namespace tcad {
namespace {

struct Line {
  StringRef label;
  StringRef key;
  Unit unit;
  /// Left out if it is zero, or equal to the figure with this key.
  std::optional<StringRef> unless = std::nullopt;
};

void addLine(Section &section, const CostAnalysis &analysis, const Line &line) {
  const Figure *figure = analysis.figures.find(line.key);
  if (!figure)
    return;
  const Value &shown = figure->value.isNone() ? figure->lowerBound : figure->value;
  if (line.unless &&
      (shown == Value(0) ||
       (figure->formula && figure->formula->known == analysis.figures.amount(*line.unless).known)))
    return;
  std::string digits = shown.asNumber() ? shown.str() : "";
  bool spellsDigits = figure->formula && shown.asDouble() >= 1000 && shown.asNumber()->isIntegral();
  bool isBound = figure->formula && !figure->formula->complete;
  section.rows.push_back({line.label,
                          figureCell(line.unit, figure->value, figure->lowerBound),
                          {spellsDigits ? groupDigits(digits) : "", Tone::Faint},
                          {isBound ? (shown == Value(0) ? "" : "lower bound")
                           : figure->trust && !shown.isNone() ? nameOf(*figure->trust).str()
                                                              : "",
                           Tone::Faint}});
  section.rows.back()[1].tone = figure->value.isNone() ? Tone::Warning : Tone::Strong;
}

Section figureSection(StringRef heading, const CostAnalysis &analysis, ArrayRef<Line> lines) {
  Section section{heading.str(), {{}, {"", true}, {"", true}, {}}};
  for (const Line &line : lines)
    addLine(section, analysis, line);
  return section;
}

Section headline(const CostAnalysis &analysis) {
  Section section =
      figureSection("", analysis,
                    {{"Parameters", "params.total", Unit::Count},
                     {"  trainable", "params.trainable", Unit::Count, "params.total"},
                     {"  active for a token", "params.active", Unit::Count, "params.total"},
                     {"  outside embeddings", "params.nonEmbedding", Unit::Count, "params.total"},
                     {"Buffers", "params.buffers", Unit::Count, ""},
                     {"Forward MACs", "compute.macs", Unit::Macs},
                     {"Forward FLOPs", "compute.flops", Unit::Flops},
                     {"Weights", "memory.weightsBytes", Unit::Bytes}});
  if (analysis.parameters.bytesByDtype.size() == 1)
    section.rows.back()[0].text +=
        " in " + nameOf(analysis.parameters.bytesByDtype.begin()->first).str();
  for (DType dtype : llvm::make_first_range(analysis.parameters.bytesByDtype))
    addLine(section, analysis,
            {"  in " + nameOf(dtype).str(), "params.bytesByDtype." + nameOf(dtype).str(),
             Unit::Bytes, "memory.weightsBytes"});
  addLine(section, analysis, {"Peak activations", "memory.peakActivations", Unit::Bytes});
  return section;
}

Section perToken(const CostAnalysis &analysis) {
  return figureSection("For each token", analysis,
                       {{"Forward", "flops.fwdTotal", Unit::Flops},
                        {"  in attention", "flops.fwdAttention", Unit::Flops, ""},
                        {"Training", "flops.trainPerToken", Unit::Flops},
                        {"  when packed", "flops.packed.trainPerToken", Unit::Flops},
                        {"Cache", "kv.bytesPerToken", Unit::Bytes, ""}});
}

/// What was asked of the devices, if it matters to the figures shown.
std::string onDevices(const CostAnalysis &analysis) {
  const Value &count = analysis.figures["options.gpus"];
  if (!analysis.hasTokens())
    return "";
  return " on " + (count == Value(1) ? "" : count.str() + " x ") + analysis.hardware.name;
}

Section inference(const CostAnalysis &analysis) {
  return figureSection(
      "Inference" + onDevices(analysis), analysis,
      {{"Memory", "memory.infer.total", Unit::Bytes},
       {"  weights", "memory.infer.weights", Unit::Bytes, "memory.weightsBytes"},
       {"  cache", "memory.infer.kv", Unit::Bytes, ""},
       {"  on each device", "memory.infer.perGpu.total", Unit::Bytes, "memory.infer.total"},
       {"Prefill, at least", "throughput.prefillSeconds", Unit::Seconds},
       {"Tokens a second, at most", "throughput.decodeTokensPerSecond", Unit::Real}});
}

Section training(const CostAnalysis &analysis) {
  const Figures &figures = analysis.figures;
  std::string optimizer = "  optimizer state, " + figures["memory.optimizerLabel"].text().str();
  const Value &tokens = figures["cost.tokens"];
  std::string hours =
      "GPU-hours" + (tokens.asNumber() ? " for " + formatAs(Unit::Count, tokens) + " tokens" : "");
  return figureSection(
      "Training" + onDevices(analysis), analysis,
      {{"Memory", "memory.train.total", Unit::Bytes},
       {"  weights", "memory.train.weights", Unit::Bytes},
       {"  gradients", "memory.train.grads", Unit::Bytes},
       {optimizer, "memory.train.optimizer", Unit::Bytes},
       {"  activations", "memory.train.activations", Unit::Bytes},
       {"  on each device", "memory.train.perGpu.total", Unit::Bytes, "memory.train.total"},
       {"Saved for backward", "memory.savedForBackward", Unit::Bytes},
       {"Backward MACs", "compute.backwardMacs", Unit::Macs},
       {hours, "cost.gpuHours", Unit::Real},
       {"Time", "cost.wallClockHours", Unit::Hours},
       {"Price", "cost.dollars", Unit::Dollars}});
}

Section cluster(const CostAnalysis &analysis) {
  const Options &options = analysis.options;
  if (options.parallel.devices().isOne() && !options.globalBatch)
    return {};
  Section section =
      figureSection(concatv("An iteration on {0} of them", options.parallel.devices()), analysis,
                    {{"Time", "cluster.iterationSeconds", Unit::Seconds}});
  for (const Field &part : iterationParts()) {
    std::string key = "cluster.breakdown." + part.key.str();
    if (analysis.figures.number(key) > 0)
      addLine(section, analysis, {part.title, key, Unit::Seconds});
  }
  for (const Line &line : {Line{"Utilisation (MFU)", "cluster.mfu", Unit::Share},
                           {"Tokens a second", "cluster.tokensPerSecond", Unit::Count},
                           {"Days for all the tokens", "cluster.days", Unit::Real},
                           {"Their price", "cluster.dollars", Unit::Dollars}})
    if (!analysis.figures[line.key].isNone())
      addLine(section, analysis, line);
  if (!analysis.figures["cluster.days"].isNone() && !analysis.figures["cost.gpuHours"].isNone())
    section.items.emplace_back(concatv("This times each op in {0}. The GPU-hours above assume a "
                                       "fixed MFU in 16 bits or fewer.",
                                       nameOf(analysis.modelType())),
                               Tone::Faint);
  return section;
}

Section formulas(const CostAnalysis &analysis) {
  constexpr std::pair<StringRef, StringRef> shown[] = {{"Parameters", "params.total"},
                                                       {"MACs", "compute.macs"},
                                                       {"FLOPs", "compute.flops"},
                                                       {"Peak bytes", "memory.peakActivations"}};
  constexpr size_t maxLength = 400;
  Section section{"Formulas", {{}, {}, {}}};
  for (auto [label, key] : shown) {
    Amount amount = analysis.figures.amount(key);
    // Only the parameters are worth reading in design symbols; the JSON report has all.
    Expr formula =
        key == "params.total" ? amount.known : amount.known.substitute(analysis.point.design);
    std::string text = formula.factored();
    if (!formula.isConstant())
      section.rows.push_back({label, amount.complete ? "=" : "≥",
                              text.size() <= maxLength ? text : "(long: see the JSON report)"});
  }
  return section;
}

Section budget(const CostAnalysis &analysis) {
  const Figures &figures = analysis.figures;
  if (!figures.find("budget.bytes"))
    return {};
  Section section{"Budget of " + formatAs(Unit::Bytes, figures["budget.bytes"]), {{}, {}, {}}};
  section.columns.emplace_back();
  for (auto [label, mode] : {std::pair("Inference", "infer"), std::pair("Training", "train")}) {
    auto figure = [&, mode = mode](StringRef key) {
      return figures[concatv("budget.{0}.{1}", mode, key)];
    };
    auto limit = [&](StringRef key, const std::string &what) {
      return figure(key).isNone() ? "" : what + groupDigits(figure(key).str());
    };
    section.rows.push_back(
        {label,
         figure("fits").isTrue()
             ? Cell("fits")
             : Cell(figure("fits").isNone() ? "unknown" : "does not fit", Tone::Warning),
         limit("largestBatch", "largest batch "), limit("longestContext", "longest context ")});
  }
  return section;
}

Section peak(const CostAnalysis &analysis) {
  constexpr size_t maxShown = 6;
  ArrayRef<Value> tensors = analysis.figures["memory.peakTensors"].items();
  Section section{"Live at the peak, during " + analysis.figures["memory.peakAt"].text().str(),
                  {{}, {}, {}, {"", true}}};
  for (const Value &tensor : tensors.take_front(maxShown))
    section.rows.push_back({tensor["path"].text(),
                            tensor["numeric"].isNone() ? "temporary" : tensor["numeric"].str(),
                            tensor["dtype"].text(), formatAs(Unit::Bytes, tensor["bytes"])});
  if (tensors.size() > maxShown)
    section.items.emplace_back(concatv("and {0} more", tensors.size() - maxShown), Tone::Faint);
  return section;
}

Section assumptions(const CostAnalysis &analysis) {
  Section section{"Assumptions"};
  for (const Assumption &assumption : analysis.assumptions) {
    StringRef key = assumption.key;
    key.consume_front("dims.");
    const Value &value = assumption.value;
    section.items.emplace_back(concatv("{0} = {1}: {2}", key,
                                       value.asString() ? value.text().str() : value.str(),
                                       assumption.reason));
  }
  section.items.emplace_back("A MAC is one multiply-add of a matrix product or convolution. FLOPs "
                             "are 2 x MACs plus elementwise work.",
                             Tone::Faint);
  return section;
}

/// One item for each root cause, however many nodes it affects.
Section unknowns(const CostAnalysis &analysis) {
  struct Cause {
    StringRef reason;
    llvm::DenseSet<NodeId> affected;
  };
  llvm::MapVector<NodeId, Cause> causes;
  for (const Unresolved &entry : analysis.unresolved) {
    Cause &cause = causes[entry.cause];
    if (entry.node != entry.cause)
      cause.affected.insert(entry.node);
    if (cause.reason.empty() || entry.node == entry.cause)
      cause.reason = entry.reason;
  }
  constexpr size_t maxShown = 20;
  Section section{"Unknown"};
  for (const auto &[node, cause] : causes.getArrayRef().take_front(maxShown)) {
    std::string text =
        (node == ModelView::root ? "" : printable(analysis.view.pathOf(node)) + ": ") +
        cause.reason.str();
    if (!cause.affected.empty())
      text += "\nthis leaves figures of " + counted(cause.affected.size(), "later node") +
              " unknown too";
    section.items.emplace_back(text, Tone::Warning);
  }
  if (causes.size() > maxShown)
    section.items.emplace_back(concatv("and {0} more", causes.size() - maxShown), Tone::Warning);
  for (const SymbolInfo &symbol : analysis.point.symbols)
    if (!analysis.point.values.contains(symbol.name))
      section.items.emplace_back(
          concatv("{0} has no value, so what depends on it is a formula only; give one as in "
                  "dims={0}=128",
                  symbol.name),
          Tone::Warning);
  return section;
}

std::string subtitle(const CostAnalysis &analysis) {
  SmallVector<std::string> values;
  for (const SymbolInfo &symbol : analysis.point.symbols)
    if (Value value = analysis.point.valueOf(Expr::symbol(symbol.name));
        !symbol.isDesign && !value.isNone())
      values.push_back(symbol.name + " = " + value.str());
  return analysis.format() + (values.empty() ? "" : " at " + llvm::join(values, ", "));
}

} // namespace

Page summaryPage(const CostAnalysis &analysis, size_t treeRows) {
  return {analysis.view.labelOf(ModelView::root),
          subtitle(analysis),
          {headline(analysis), perToken(analysis), inference(analysis), training(analysis),
           cluster(analysis), formulas(analysis), budget(analysis), largestContributors(analysis),
           peak(analysis), nodeTree(analysis, treeRows),
           findingsSection(analysis.findings, analysis.overridden), unknowns(analysis),
           assumptions(analysis)}};
}

} // namespace tcad
