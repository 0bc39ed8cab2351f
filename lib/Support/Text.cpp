#include "tcad/Support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Unicode.h"

namespace tcad {

std::string printable(StringRef text) {
  std::string result;
  result.reserve(text.size());
  for (size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at]);
    // U+0080 to U+009F are controls too.
    bool wideControl = byte == 0xC2 && at + 1 < text.size() && (text[at + 1] & 0xE0) == 0x80;
    if (wideControl)
      byte = static_cast<unsigned char>(text[++at]);
    if (wideControl || byte < 0x20 || byte == 0x7F)
      result += "\\x" + llvm::utohexstr(byte, /*LowerCase=*/true, /*Width=*/2);
    else
      result += text[at];
  }
  return result;
}

std::string quoted(StringRef text) {
  size_t kept = 200;
  if (text.size() <= kept)
    return "'" + printable(text) + "'";
  while (kept > 0 && (text[kept] & 0xC0) == 0x80)
    --kept;
  return "'" + printable(text.take_front(kept)) + "...'";
}

StringRef nearestMatch(StringRef word, ArrayRef<StringRef> candidates) {
  for (StringRef candidate : candidates)
    if (candidate.starts_with_insensitive(word.str() + "-"))
      return candidate;
  StringRef best;
  auto bestDistance = static_cast<unsigned>(std::min<size_t>(word.size() / 3 + 2, 8));
  for (StringRef candidate : candidates) {
    unsigned distance = word.edit_distance_insensitive(candidate, true, bestDistance);
    if (distance < bestDistance && distance < std::max(word.size(), candidate.size())) {
      best = candidate;
      bestDistance = distance;
    }
  }
  if (!best.empty() || word.size() < 3)
    return best;
  const auto *longer = llvm::find_if(
      candidates, [&](StringRef candidate) { return candidate.starts_with_insensitive(word); });
  return longer == candidates.end() ? StringRef() : *longer;
}

std::string suggest(StringRef word, ArrayRef<StringRef> candidates) {
  if (StringRef match = nearestMatch(word, candidates); !match.empty())
    return "; did you mean " + quoted(match) + "?";
  if (candidates.empty() || candidates.size() > 16)
    return "";
  return "; the choices are " + printable(llvm::join(candidates, ", "));
}

std::string counted(size_t count, StringRef noun) {
  return concatv("{0} {1}{2}", count, noun, count == 1 ? "" : "s");
}

// llvm::GlobPattern gives `[` and `\` a meaning, and both occur in node names.
bool matchesGlob(StringRef pattern, StringRef text) {
  size_t patternAt = 0;
  size_t textAt = 0;
  size_t afterStar = StringRef::npos;
  size_t starEnd = 0;
  while (textAt < text.size()) {
    bool more = patternAt < pattern.size();
    if (more && pattern[patternAt] == '*') {
      afterStar = ++patternAt;
      starEnd = textAt;
    } else if (more && (pattern[patternAt] == '?' || pattern[patternAt] == text[textAt])) {
      ++patternAt;
      ++textAt;
    } else if (afterStar != StringRef::npos) {
      patternAt = afterStar;
      textAt = ++starEnd;
    } else {
      return false;
    }
  }
  return pattern.drop_front(patternAt).ltrim('*').empty();
}

size_t displayWidth(StringRef text) {
  int width = llvm::sys::unicode::columnWidthUTF8(text);
  return width < 0 ? text.size() : static_cast<size_t>(width);
}

} // namespace tcad
