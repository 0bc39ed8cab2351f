#include "tcad/Support/Finding.h"

#include "tcad/Support/Text.h"

namespace tcad {

constexpr StringRef severityNames[] = {"error", "warning", "info"};

StringRef nameOf(Severity severity) { return severityNames[static_cast<size_t>(severity)]; }

std::optional<Severity> parseSeverity(StringRef name) {
  return parseEnum<Severity>(name, severityNames);
}

std::string describe(const Finding &finding) {
  std::string text = finding.path.empty() ? "" : "node " + quoted(finding.path) + ": ";
  text += printable(finding.message);
  return finding.hint.empty() ? text : text + "\n  hint: " + printable(finding.hint);
}

} // namespace tcad
