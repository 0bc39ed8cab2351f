#include "tcad/Report/Format.h"

#include "tcad/Support/Units.h"

namespace tcad {

std::string formatAs(Unit unit, const Value &value) {
  double number = value.asDouble().value_or(0);
  switch (unit) {
  case Unit::Count:
    return formatCount(number);
  case Unit::Macs:
    return formatMetric(number, "MAC");
  case Unit::Flops:
    return formatMetric(number, "FLOP");
  case Unit::Bytes:
    return formatBytes(number);
  case Unit::Seconds:
    return formatSeconds(number);
  case Unit::Hours:
    return formatSeconds(number * 3600);
  case Unit::Dollars:
    return "$" + (number < 1000 ? concatv("{0:f2}", number) : formatCount(number));
  case Unit::Real:
    return number < 1000 ? concatv("{0:f1}", number) : formatCount(number);
  }
  llvm_unreachable("every unit is handled");
}

Cell figureCell(Unit unit, const Value &value, const Value &lowerBound) {
  if (value.asNumber())
    return formatAs(unit, value);
  return {lowerBound.asDouble() > 0 ? "≥ " + formatAs(unit, lowerBound) : "unknown", Tone::Warning};
}

std::string shareOf(const Value &part, const Value &whole) {
  double above = part.asDouble().value_or(0);
  double below = whole.asDouble().value_or(0);
  return above > 0 && below > 0 ? formatShare(above / below) : "";
}

Section findingsSection(ArrayRef<Finding> findings, ArrayRef<Value> overridden) {
  Section section{"Findings"};
  for (const Finding &finding : findings)
    section.items.emplace_back(concatv("{0}: {1}{2} [{3}]{4}", nameOf(finding.severity),
                                       finding.path.empty() ? "" : finding.path + ": ",
                                       finding.message, finding.rule,
                                       finding.hint.empty() ? "" : "\n" + finding.hint),
                               finding.severity == Severity::Error     ? Tone::Error
                               : finding.severity == Severity::Warning ? Tone::Warning
                                                                       : Tone::Plain);
  for (const Value &change : overridden)
    section.items.emplace_back(
        concatv("the design turns {0}{1} from {2} to {3}", change["rule"].text(),
                change["path"].asString() ? " at " + change["path"].text().str() : "",
                change["from"].text(), change["to"].text()),
        Tone::Faint);
  return section;
}

} // namespace tcad
