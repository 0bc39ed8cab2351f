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
  bool spellsDigits = shown.asDouble() >= 1000 && shown.asNumber()->isIntegral();
  bool isBound = figure->formula && !figure->formula->complete;
  section.rows.push_back({line.label,
                          figureCell(line.unit, figure->value, figure->lowerBound),
                          {spellsDigits ? groupDigits(digits) : "", Tone::Faint},
                          {isBound         ? (shown == Value(0) ? "" : "lower bound")
                           : figure->trust ? nameOf(*figure->trust).str()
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
  Section section = figureSection("", analysis,
                                  {{"Parameters", "params.total", Unit::Count},
                                   {"  trainable", "params.trainable", Unit::Count, "params.total"},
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
  std::string optimizer =
      "Optimizer state, " + analysis.figures["memory.optimizerLabel"].text().str();
  for (const Line &line : {Line{"Peak activations", "memory.peakActivations", Unit::Bytes},
                           Line{"Inference memory", "memory.infer.total", Unit::Bytes},
                           Line{"Gradients", "memory.train.grads", Unit::Bytes},
                           Line{optimizer, "memory.train.optimizer", Unit::Bytes}})
    addLine(section, analysis, line);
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
  const Value &fits = figures["budget.infer.fits"];
  const Value &batch = figures["budget.infer.largestBatch"];
  section.rows.push_back({"Inference",
                          fits.isTrue()
                              ? Cell("fits")
                              : Cell(fits.isNone() ? "unknown" : "does not fit", Tone::Warning),
                          batch.isNone() ? "" : "largest batch " + groupDigits(batch.str())});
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
    std::string text = printable(analysis.view.pathOf(node)) + ": " + cause.reason.str();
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
          {headline(analysis), formulas(analysis), budget(analysis), largestContributors(analysis),
           peak(analysis), nodeTree(analysis, treeRows), findingsSection(analysis.findings),
           unknowns(analysis), assumptions(analysis)}};
}

} // namespace tcad
