#include "tcad/Analysis/Figures.h"

namespace tcad {

StringRef nameOf(Trust trust) { return trust == Trust::Exact ? "exact" : "modelled"; }

void Figures::add(StringRef key, const Amount &amount, Trust trust) {
  Figure &figure = figures.emplace_back(Figure{key.str(), {}, trust, amount});
  (amount.complete ? figure.value : figure.lowerBound) = point->valueOf(amount.known);
}

void Figures::set(StringRef key, Value value, std::optional<Trust> trust) {
  figures.push_back({key.str(), std::move(value), trust});
}

const Figure *Figures::find(StringRef key) const {
  auto found = llvm::find_if(figures, [&](const Figure &figure) { return figure.key == key; });
  return found == figures.end() ? nullptr : &*found;
}

const Value &Figures::operator[](StringRef key) const {
  static const Value none;
  const Figure *figure = find(key);
  return figure ? figure->value : none;
}

Amount Figures::amount(StringRef key) const {
  const Figure *figure = find(key);
  return figure && figure->formula ? *figure->formula : Amount(0, /*complete=*/false);
}

} // namespace tcad
