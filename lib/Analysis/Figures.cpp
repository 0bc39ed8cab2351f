#include "tcad/Analysis/Figures.h"

#include <cmath>

namespace tcad {

StringRef nameOf(Trust trust) { return trust == Trust::Exact ? "exact" : "modelled"; }

void Figures::add(StringRef key, const Amount &amount, Trust trust, bool publishesFormula) {
  Figure &figure = figures.emplace_back(Figure{key.str(), {}, trust, amount, {}, publishesFormula});
  (amount.complete ? figure.value : figure.lowerBound) = point->valueOf(amount.known);
}

void Figures::set(StringRef key, Value value, std::optional<Trust> trust) {
  figures.push_back({key.str(), std::move(value), trust});
}

void Figures::setReal(StringRef key, double value) {
  std::optional<Rational> number = Rational::fromDouble(value);
  set(key, number ? Value(*number) : Value(), Trust::Modelled);
}

double Figures::number(StringRef key) const { return (*this)[key].asDouble().value_or(NAN); }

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

Value ratioOf(const Value &a, const Value &b, const Value &ifZero) {
  if (!a.asNumber() || !b.asNumber())
    return {};
  return b == Value(0) ? ifZero : Value(*a.asNumber() / *b.asNumber());
}

Value sumUnder(const Value &byPath, StringRef path) {
  Expr sum;
  for (const auto &[key, value] : byPath.entries()) {
    StringRef rest = key;
    if (!rest.consume_front(path) || !(rest.empty() || rest[0] == '/'))
      continue;
    if (!value.asNumber())
      return {};
    sum += *value.asNumber();
  }
  return sum;
}

} // namespace tcad
