#include "Diagram.h"

#include "llvm/ADT/StringExtras.h"

namespace tcad::diagram {
namespace {

Value readScalar(StringRef text) {
  if (text.empty() || text.equals_insensitive("none"))
    return {};
  if (text.equals_insensitive("true") || text.equals_insensitive("false"))
    return text.equals_insensitive("true");
  if (std::optional<Rational> number = Rational::parse(text.drop_front(text.starts_with("+"))))
    return *number;
  bool isQuoted =
      text.size() >= 2 && text.front() == text.back() && (text[0] == '\'' || text[0] == '"');
  return isQuoted ? text.drop_front().drop_back() : text;
}

Value readLiteral(StringRef text) {
  bool isSequence = (text.starts_with("(") && text.ends_with(")")) ||
                    (text.starts_with("[") && text.ends_with("]"));
  // Python reads `3, 3` as a tuple too; an einsum equation also has commas, but no digits.
  bool isBareTuple =
      text.contains(',') && text.find_first_not_of("0123456789-., ") == StringRef::npos;
  if (!isSequence && !isBareTuple)
    return readScalar(text);
  StringRef inner = (isSequence ? text.drop_front().drop_back() : text).trim();
  inner.consume_back(",");
  Value::List items;
  if (!inner.empty())
    for (StringRef item : llvm::split(inner, ','))
      items.push_back(readScalar(item.trim()));
  return items;
}

} // namespace

Value::Map readLegacyParams(const Value &params) {
  Value::Map result;
  for (const auto &[name, entry] : params.entries()) {
    const Value &written = entry.asMap() ? entry["value"] : entry;
    StringRef text = written.text().trim();
    if (!written.isNone() && !text.equals_insensitive("undefined") &&
        !text.equals_insensitive("null"))
      result.emplace_back(name, written.asString() ? readLiteral(text) : written);
  }
  return result;
}

} // namespace tcad::diagram
