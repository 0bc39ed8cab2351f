// Whether a model fits in a device's memory, and what would.
#include "Sections.h"

#include "tcad/Support/Units.h"

namespace tcad {
namespace {

/// The greatest value of `symbol` at which `bytes` is within `budget`: 0 if there is none, and
/// `none` if there is no limit or it cannot be known. `bytes` must not fall as the symbol grows.
Value largestThatFits(const Amount &bytes, const std::string &symbol, Bindings values,
                      const Rational &budget) {
  values.erase(symbol);
  Expr curve = bytes.known.substitute(values);
  auto fits = [&](const Rational &size) {
    std::optional<Rational> needed = curve.evaluate({{symbol, size}});
    return needed && *needed <= budget;
  };
  if (symbol.empty() || !curve.evaluate({{symbol, 1}}))
    return {};
  if (!fits(1))
    return 0;
  // A lower bound can rule a size out, but never in.
  if (!bytes.complete)
    return {};
  Rational fitting = 1;
  Rational tooLarge = 2;
  for (; fits(tooLarge); tooLarge *= 2) {
    fitting = tooLarge;
    // Past one unit for each bit of the budget, the size must have stopped growing.
    if (tooLarge > budget * 8)
      return {};
  }
  while (tooLarge - fitting > 1) {
    Rational middle = ((fitting + tooLarge) / 2).floor();
    (fits(middle) ? fitting : tooLarge) = middle;
  }
  return fitting;
}

/// Adds `budget.<mode>.*`. `byBatch` is `needed` with everything that follows the batch doing so.
void addVerdict(CostAnalysis &analysis, const std::string &mode, const Amount &needed,
                const Amount &byBatch, const Rational &budget) {
  const OperatingPoint &point = analysis.point;
  Figures &figures = analysis.figures;
  std::string prefix = "budget." + mode + ".";
  std::optional<Rational> bytes = needed.known.evaluate(point.values);
  bool exceeds = bytes && *bytes > budget;
  bool isDecided = exceeds || (bytes && needed.complete);
  figures.set(prefix + "fits", isDecided ? Value(!exceeds) : Value());
  figures.set(prefix + "excessBytes",
              isDecided ? Value(std::max(*bytes - budget, Rational())) : Value(), Trust::Modelled);
  figures.set(prefix + "largestBatch", largestThatFits(byBatch, point.batch, point.values, budget),
              Trust::Modelled);
  if (point.sequence.empty())
    return;
  Value longest = largestThatFits(needed, point.sequence, point.values, budget);
  if (std::optional<int64_t> limit = positionLimit(analysis); limit && longest.asInt64() > limit)
    longest = *limit;
  figures.set(prefix + "longestContext", longest, Trust::Modelled);
}

} // namespace

std::optional<int64_t> positionLimit(const CostAnalysis &analysis) {
  const OperatingPoint &point = analysis.point;
  if (point.sequence.empty())
    return std::nullopt;
  std::optional<int64_t> least;
  for (const ModelView::Op &layer : analysis.view.layers()) {
    if (analysis.view.categoryOf(layer.node) != "embedding")
      continue;
    std::optional<Shape> pair = tokenCostAt(analysis, layer.op).lengthLimit.asNumbers();
    if (!pair || pair->size() != 2 || layer.copies.executed.isZero())
      continue;
    // A class token, say, takes a position of its own.
    Expr extra = (*pair)[0].substitute(point.design) - Expr::symbol(point.sequence);
    if (std::optional<int64_t> limit = point.valueOf((*pair)[1] - extra).asInt64();
        limit && extra.isConstant())
      least = std::min(*limit, least.value_or(*limit));
  }
  return least;
}

TokenCost tokenCostAt(const CostAnalysis &analysis, mlir::Operation *op) {
  auto interface = llvm::dyn_cast<TokenOpInterface>(op);
  return interface ? llvm::expectedToOptional(interface.getTokenCost(analysis.point.design))
                         .value_or(TokenCost())
                   : TokenCost();
}

void addBudget(CostAnalysis &analysis) {
  if (!analysis.options.budget)
    return;
  const Rational &budget = *analysis.options.budget;
  const OperatingPoint &point = analysis.point;
  Figures &figures = analysis.figures;
  figures.set("budget.bytes", budget);
  Amount serving = figures.amount("memory.infer.perGpu.total");
  Amount byBatch = serving;
  if (analysis.options.concurrency && !point.batch.empty())
    byBatch += figures.amount("memory.infer.perGpu.kv") *
               (Expr::symbol(point.batch) / *analysis.options.concurrency - 1);
  addVerdict(analysis, "infer", serving, byBatch, budget);
  Amount training = figures.amount("memory.train.perGpu.total");
  addVerdict(analysis, "train", training, training, budget);
  if (figures["budget.infer.fits"] != Value(false))
    return;
  double excess = figures.number("budget.infer.excessBytes");
  const Value &batch = figures["budget.infer.largestBatch"];
  analysis.findings.push_back(
      {"budget", Severity::Warning, "",
       concatv(
           "the model does not fit: inference needs {0}{1}, which is {2} over the budget of {3}",
           serving.complete ? "" : "at least ", formatBytes(budget.toDouble() + excess),
           formatBytes(excess), formatBytes(budget.toDouble())),
       batch.isNone() ? ""
       : batch == Value(0)
           ? "no batch size fits"
           : concatv("the largest batch that fits is {0} = {1}", point.batch, batch)});
}

} // namespace tcad
