#include "tcad/Support/Units.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

namespace tcad {
namespace {

/// Divides `amount` by `base` until it is below it, and says how often; `steps` at the most.
size_t scaleDown(double &amount, double base, size_t steps) {
  size_t step = 0;
  for (; step < steps && std::abs(amount) >= base - 0.005; ++step)
    amount /= base;
  return step;
}

std::string digits(double amount, int decimals) {
  if (std::abs(amount) >= 1e6)
    return concatv("{0:e2}", amount);
  return decimals == 0   ? concatv("{0:f0}", amount)
         : decimals == 1 ? concatv("{0:f1}", amount)
                         : concatv("{0:f2}", amount);
}

std::string withPrefix(double amount, double base, ArrayRef<StringRef> prefixes, StringRef unit) {
  size_t step = scaleDown(amount, base, prefixes.size() - 1);
  return concatv("{0} {1}{2}", digits(amount, step == 0 && amount == std::floor(amount) ? 0 : 2),
                 prefixes[step], unit);
}

} // namespace

std::string formatCount(double count) {
  static constexpr StringRef suffixes[] = {"", "K", "M", "B", "T"};
  if (std::abs(count) >= 1e15)
    return concatv("{0:e2}", count);
  size_t step = scaleDown(count, 1000, std::size(suffixes) - 1);
  return digits(count, step == 0 ? 0 : step < 3 ? 1 : 2) + suffixes[step].str();
}

std::string formatBytes(double bytes) {
  return withPrefix(bytes, 1024, {"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"}, "B");
}

std::string formatMetric(double amount, StringRef unit) {
  return withPrefix(amount, 1000, {"", "k", "M", "G", "T", "P", "E", "Z", "Y"}, unit);
}

std::string formatSeconds(double seconds) {
  constexpr std::pair<double, StringRef> units[] = {{86400, "days"}, {3600, "h"},  {60, "min"},
                                                    {1, "s"},        {1e-3, "ms"}, {1e-6, "µs"}};
  const auto *unit = std::find_if(std::begin(units), std::end(units) - 1, [&](const auto &u) {
    return seconds >= u.first * (u.first > 1 ? 2 : 1);
  });
  return concatv("{0} {1}", digits(seconds / unit->first, unit->first > 1 ? 1 : 2), unit->second);
}

std::string formatShare(double share) {
  return share > 0 && share < 0.0005 ? "<0.1%" : concatv("{0:f1}%", share * 100);
}

std::string groupDigits(StringRef digits) {
  std::string text = digits.str();
  size_t sign = digits.starts_with("-") ? 1 : 0;
  size_t end = sign + digits.drop_front(sign).take_while(llvm::isDigit).size();
  for (; end > sign + 3; end -= 3)
    text.insert(end - 3, ",");
  return text;
}

} // namespace tcad
