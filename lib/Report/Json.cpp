// The JSON report. docs/report.schema.json describes it.
#include "tcad/Json/Json.h"

#include "tcad/Analysis/CostAnalysis.h"
#include "tcad/Report/Report.h"

#include "llvm/Support/JSON.h"

namespace tcad {
namespace {

/// Sets the entry that a dotted key names, making the objects on the way.
void setNested(Value::Map &map, StringRef key, const Value &value) {
  auto [first, rest] = key.split('.');
  if (rest.empty())
    return setEntry(map, first, value);
  auto entry = llvm::find_if(map, [first = first](const auto &e) { return e.first == first; });
  Value::Map inner = entry == map.end() ? Value::Map() : entry->second.entries().vec();
  setNested(inner, rest, value);
  setEntry(map, first, std::move(inner));
}

Value describeSymbols(const CostAnalysis &analysis) {
  Value::List order;
  Value::Map values;
  Value::Map designValues;
  Value::Map docs;
  for (const SymbolInfo &symbol : analysis.point.symbols) {
    order.emplace_back(symbol.name);
    values.emplace_back(symbol.name, analysis.point.valueOf(Expr::symbol(symbol.name)));
    if (symbol.isDesign)
      designValues.push_back(values.back());
    if (!symbol.doc.empty())
      docs.emplace_back(symbol.name, symbol.doc);
  }
  for (const auto &constant : analysis.facts["constants"].entries()) {
    order.emplace_back(constant.first);
    values.push_back(constant);
    designValues.push_back(constant);
  }
  return Value::Map{{"order", order},
                    {"values", values},
                    {"designValues", designValues},
                    {"docs", docs},
                    {"errors", Value::List()}};
}

template <typename T>
Value listOf(const std::vector<T> &items) {
  Value::List list;
  for (const T &item : items)
    list.push_back(toValue(item));
  return list;
}

/// Indents objects and lists of objects down to the rows, each of which stays on one line.
void writeReadable(const Value &value, raw_ostream &os, unsigned indent, bool isRow = false) {
  bool hasRows = !value.items().empty() && value.items()[0].asMap();
  if (isRow || (value.entries().empty() && !hasRows)) {
    llvm::json::OStream out(os);
    return writeJson(out, value);
  }
  llvm::ListSeparator comma(",");
  os << (hasRows ? "[" : "{");
  for (const Value &item : value.items())
    writeReadable(item, (os << comma << "\n").indent(indent + 2), 0, /*isRow=*/true);
  for (const auto &[key, entry] : value.entries())
    writeReadable(entry, (os << comma << "\n").indent(indent + 2) << toJson(key) << ": ",
                  indent + 2);
  (os << "\n").indent(indent) << (hasRows ? "]" : "}");
}

} // namespace

Value::Map reportHead(const CostAnalysis &analysis) {
  Value::Map head{{"schemaVersion", schemaVersion},
                  {"name", analysis.view.labelOf(ModelView::root)},
                  {"format", analysis.format()},
                  {"symbols", describeSymbols(analysis)}};
  Value::Map formulas;
  Value::Map lowerBounds;
  Value::Map trust;
  for (const Figure &figure : analysis.figures.all()) {
    setNested(head, figure.key, figure.value);
    if (figure.trust)
      trust.emplace_back(figure.key, nameOf(*figure.trust));
    if (figure.formula && figure.formula->complete && figure.publishesFormula)
      formulas.emplace_back(figure.key, figure.formula->known.factored());
    if (!figure.lowerBound.isNone())
      lowerBounds.emplace_back(figure.key, figure.lowerBound);
  }
  llvm::append_range(head, Value::Map{{"formulas", formulas},
                                      {"lowerBounds", lowerBounds},
                                      {"trust", trust},
                                      {"assumptions", listOf(analysis.assumptions)},
                                      {"findings", listOf(analysis.findings)},
                                      {"overridden", analysis.overridden},
                                      {"unresolved", analysis.describeUnresolved()},
                                      {"errors", Value::List()}});
  return head;
}

void writeJsonReport(const CostAnalysis &analysis, raw_ostream &os) {
  os << "{\n";
  for (const auto &[key, value] : reportHead(analysis)) {
    writeReadable(value, os << "  " << toJson(key) << ": ", 2);
    os << ",\n";
  }
  // One row at a time, so that a large model's rows are never all in memory.
  os << "  \"nodes\": [";
  llvm::ListSeparator comma(",");
  for (NodeId node : analysis.view.preorder())
    writeReadable(analysis.describeNode(node), os << comma << "\n    ", 0, /*isRow=*/true);
  os << "\n  ]\n}\n";
}

} // namespace tcad
