// Quantities as people write them.
#pragma once

#include "tcad/Support/Basics.h"

namespace tcad {

/// `12.9K`, `124.4M`, `8.03B`.
std::string formatCount(double count);
/// `512 B`, `1.50 GiB`.
std::string formatBytes(double bytes);
/// With a metric prefix: `4.09 GMAC`.
std::string formatMetric(double amount, StringRef unit);
/// `4.20 ms`, `3.5 days`.
std::string formatSeconds(double seconds);
/// `12.5%`.
std::string formatShare(double share);
/// `1234567` as `1,234,567`.
std::string groupDigits(StringRef digits);

} // namespace tcad
