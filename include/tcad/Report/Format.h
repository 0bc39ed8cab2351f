// Figures as text for people.
#pragma once

#include "tcad/Report/Page.h"
#include "tcad/Support/Finding.h"
#include "tcad/Symbolic/Value.h"

namespace tcad {

enum class Unit : uint8_t { Count, Macs, Flops, Bytes, Seconds, Hours, Dollars, Real };

/// `value` must be a number.
std::string formatAs(Unit unit, const Value &value);

/// The figure; else "≥" its known part, or that it is unknown.
Cell figureCell(Unit unit, const Value &value, const Value &lowerBound = {});

/// `part` of `whole` as a percentage; empty if either is missing or zero.
std::string shareOf(const Value &part, const Value &whole);

/// The findings, and then what the document's own rules did to any.
Section findingsSection(ArrayRef<Finding> findings, ArrayRef<Value> overridden);

} // namespace tcad
