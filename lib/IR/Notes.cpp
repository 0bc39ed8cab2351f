#include "tcad/IR/Notes.h"

#include "tcad/IR/Ops.h"

namespace tcad {

std::vector<SymbolInfo> declaredSymbols(mlir::Operation *model) {
  std::vector<SymbolInfo> symbols;
  if (auto ours = llvm::dyn_cast<ModelOp>(model))
    for (SymbolOp symbol : ours.getOps<SymbolOp>())
      symbols.push_back({symbol.getName().str(), symbol.getDesign(), symbol.getValue(),
                         symbol.getDoc().value_or("").str()});
  return symbols;
}

Value toValue(const Assumption &assumption) {
  return Value::Map{
      {"key", assumption.key}, {"value", assumption.value}, {"reason", assumption.reason}};
}

Value toValue(const Finding &finding) {
  Value::Map map{{"rule", finding.rule},   {"severity", nameOf(finding.severity)},
                 {"path", finding.path},   {"port", finding.port},
                 {"param", finding.param}, {"message", finding.message},
                 {"hint", finding.hint}};
  llvm::erase_if(map, [](const auto &entry) { return entry.second.text().empty(); });
  return map;
}

Notes notesOf(mlir::Operation *model) {
  Notes notes;
  Value stored = valueOf(llvm::isa<ModelOp>(model) ? model->getAttr("notes") : nullptr);
  for (const Value &item : stored["assumptions"].items())
    notes.assumptions.push_back(
        {item["key"].text().str(), item["value"], item["reason"].text().str()});
  for (const Value &item : stored["findings"].items()) {
    auto text = [&](StringRef key) { return item[key].text().str(); };
    notes.findings.push_back(
        {text("rule"), parseSeverity(text("severity")).value_or(Severity::Info), text("path"),
         text("message"), text("hint"), text("port"), text("param")});
  }
  notes.facts = stored["facts"].entries();
  return notes;
}

void setNotes(mlir::Operation *model, const Notes &notes) {
  Value::Map stored;
  auto store = [&](StringRef key, const auto &items) {
    Value::List list;
    for (const auto &item : items)
      list.push_back(toValue(item));
    if (!list.empty())
      stored.emplace_back(key, std::move(list));
  };
  store("assumptions", notes.assumptions);
  store("findings", notes.findings);
  if (!notes.facts.empty())
    stored.emplace_back("facts", notes.facts);
  if (!stored.empty())
    model->setAttr("notes", attributeOf(model->getContext(), stored));
}

} // namespace tcad
