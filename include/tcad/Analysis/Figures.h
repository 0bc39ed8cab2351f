// The results of an analysis, under the dotted keys of the JSON report.
#pragma once

#include "tcad/Analysis/ModelView.h"
#include "tcad/Analysis/OperatingPoint.h"

namespace tcad {

enum class Trust : uint8_t {
  /// A count.
  Exact,
  /// It holds under stated assumptions.
  Modelled,
};

StringRef nameOf(Trust trust);

struct Figure {
  std::string key;
  /// At the operating point; `none` if it cannot be known.
  Value value;
  /// Absent for what is not a quantity: a path, a list.
  std::optional<Trust> trust;
  /// The closed form of the figure, or of its known part.
  std::optional<Amount> formula;
  /// The known part at the operating point, if the whole is unknown.
  Value lowerBound;
  /// False if the formula holds at the operating point only.
  bool publishesFormula = true;
};

class Figures {
public:
  explicit Figures(const OperatingPoint &point) : point(&point) {}

  void add(StringRef key, const Amount &amount, Trust trust, bool publishesFormula = true);
  /// A modelled figure in floating point, where NaN and infinity mean that it cannot be known.
  void setReal(StringRef key, double value);
  /// For what has no closed form.
  void set(StringRef key, Value value, std::optional<Trust> trust = std::nullopt);

  ArrayRef<Figure> all() const { return figures; }
  /// Null if the figure does not apply to the model.
  const Figure *find(StringRef key) const;
  /// `none` if the figure is unknown or does not apply.
  const Value &operator[](StringRef key) const;
  /// NaN if the figure is unknown or does not apply, so that what is made from it is unknown too.
  double number(StringRef key) const;
  /// Unknown if the figure has no formula.
  Amount amount(StringRef key) const;

private:
  const OperatingPoint *point;
  std::vector<Figure> figures;
};

/// `a / b`; `none` if either is, and `ifZero` if `b` is 0.
Value ratioOf(const Value &a, const Value &b, const Value &ifZero = {});

/// The sum of the entries of a `byPath` figure that are at `path` or below it.
Value sumUnder(const Value &byPath, StringRef path);

} // namespace tcad
