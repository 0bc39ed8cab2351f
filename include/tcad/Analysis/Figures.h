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
};

class Figures {
public:
  explicit Figures(const OperatingPoint &point) : point(&point) {}

  void add(StringRef key, const Amount &amount, Trust trust);
  /// For what has no closed form.
  void set(StringRef key, Value value, std::optional<Trust> trust = std::nullopt);

  ArrayRef<Figure> all() const { return figures; }
  /// Null if the figure does not apply to the model.
  const Figure *find(StringRef key) const;
  /// `none` if the figure is unknown or does not apply.
  const Value &operator[](StringRef key) const;
  /// The figure must exist, with a formula.
  Amount amount(StringRef key) const;

private:
  const OperatingPoint *point;
  std::vector<Figure> figures;
};

} // namespace tcad
