// Whether a model fits in a device's memory, and what would.
#include "Sections.h"

#include "tcad/Support/Units.h"

namespace tcad {

Value largestThatFits(const Expr &bytes, StringRef symbol, Bindings values,
                      const Rational &budget) {
  values.erase(symbol.str());
  Expr curve = bytes.substitute(values);
  auto fits = [&](const Rational &size) {
    std::optional<Rational> needed = curve.evaluate({{symbol.str(), size}});
    return needed && *needed <= budget;
  };
  if (symbol.empty() || !curve.evaluate({{symbol.str(), 1}}))
    return {};
  Rational fitting = 0;
  Rational tooLarge = 1;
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

void addBudget(CostAnalysis &analysis) {
  if (!analysis.options.budget)
    return;
  const Rational &budget = *analysis.options.budget;
  const OperatingPoint &point = analysis.point;
  Figures &figures = analysis.figures;
  Amount needed = figures.amount("memory.infer.total");
  std::optional<Rational> bytes = needed.known.evaluate(point.values);
  bool exceeds = bytes && *bytes > budget;
  Value batch = largestThatFits(needed.known, point.batch, point.values, budget);
  // A lower bound can rule a batch out, but never in.
  if (!needed.complete && batch != Value(0))
    batch = {};
  figures.set("budget.bytes", budget);
  figures.set("budget.infer.fits",
              exceeds || (bytes && needed.complete) ? Value(!exceeds) : Value());
  figures.set("budget.infer.largestBatch", batch, Trust::Modelled);
  if (!exceeds)
    return;
  analysis.findings.push_back(
      {"budget", Severity::Warning, "",
       concatv(
           "the model does not fit: inference needs {0}{1}, which is {2} over the budget of {3}",
           needed.complete ? "" : "at least ", formatBytes(bytes->toDouble()),
           formatBytes((*bytes - budget).toDouble()), formatBytes(budget.toDouble())),
       batch.isNone() ? ""
       : batch == Value(0)
           ? "no batch size fits"
           : concatv("the largest batch that fits is {0} = {1}", point.batch, batch)});
}

} // namespace tcad
