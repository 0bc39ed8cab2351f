#include "Answers.h"

#include "tcad/Import/Catalog.h"
#include "tcad/Report/Report.h"

namespace tcad::queries {
namespace {

/// The node's entry in the catalog of design blocks; `none` if it is not one of those.
Expected<Value> catalogEntry(const CostAnalysis &analysis, NodeId node) {
  if (analysis.view.originOf(node, "kind").isNone())
    return Value();
  TCAD_TRY(Value::List catalog, designCatalog());
  for (const Value &entry : catalog)
    if (entry["type"].text() == analysis.view.typeOf(node))
      return entry;
  return Value();
}

/// `{expression, value}` for each parameter, in the order that the block declares them.
Value::Map describeParams(const CostAnalysis &analysis, NodeId node, const Value &entry) {
  Value::Map params;
  for (const auto &[name, declared] : entry["params"].entries())
    params.emplace_back(name, declared["default"]);
  Value written = analysis.view.originOf(node, "params");
  ArrayRef<mlir::Operation *> ops = analysis.view.nodes()[node].ops;
  if (written.isNone() && !ops.empty())
    written = valueOf(ops.front()->getAttr("params"));
  for (const auto &[name, value] : written.entries())
    if (!value.isNone() || !entry["params"].find(name))
      setEntry(params, name, value);
  for (auto &[name, param] : params) {
    Value value =
        param.mapNumbers([&](const Expr &e) { return e.substitute(analysis.point.values); });
    param = value == param ? Value::Map{{"value", value}}
                           : Value::Map{{"expression", param.str()}, {"value", value}};
  }
  return params;
}

Value::Map describeContribution(const CostAnalysis &analysis, const Value &row) {
  const Figures &figures = analysis.figures;
  StringRef path = row["path"].text();
  Value flops = analysis.hasTokens() && !row["macs"].isNone()
                    ? sumUnder(figures["flops.byPath"], path)
                    : Value();
  Value cache = sumUnder(figures["kv.byPath"], path);
  Value fixed = sumUnder(figures["kv.fixedByPath"], path);
  bool knowsTraining = !figures["memory.train.activations"].isNone();
  return {{"params", row["params"]},
          {"activeParams", row["activeParams"]},
          {"shareOfParams", ratioOf(row["params"], figures["params.total"], 0)},
          {"macs", row["macs"]},
          {"flopsPerToken", flops},
          {"shareOfFlops", analysis.hasTokens()
                               ? ratioOf(flops, figures["flops.fwdTotal"], 0)
                               : ratioOf(row["flops"], figures["compute.flops"], 0)},
          {"activationBytes",
           knowsTraining ? sumUnder(figures["memory.train.activationsByPath"], path) : Value()},
          {"cacheBytesPerToken",
           cache.asNumber() && fixed.asNumber() ? *cache.asNumber() - *fixed.asNumber() : Value()},
          {"cacheBytesPerSequence", fixed}};
}

Value::List largestParts(const CostAnalysis &analysis, StringRef path) {
  constexpr size_t shown = 12;
  Value::List parts;
  for (const auto &[inner, params] : analysis.figures["params.byPath"].entries())
    if (StringRef(inner).starts_with(path.str() + "/"))
      parts.emplace_back(
          Value::Map{{"path", inner},
                     {"type", analysis.view.typeOf(analysis.view.find(inner).value_or(0))},
                     {"params", params}});
  llvm::stable_sort(parts, [](const Value &a, const Value &b) {
    return a["params"].asRational() > b["params"].asRational();
  });
  parts.resize(std::min(parts.size(), shown));
  return parts;
}

Page pageOf(const Value &json, const Value &row) {
  Section about{"", {{}, {}}};
  if (json["docs"]["summary"].asString())
    about.items.emplace_back(json["docs"]["summary"].text());
  for (auto [label, key] : {std::pair("Takes", "inputs"), std::pair("Gives", "outputs")}) {
    std::string symbolic = printShapes(row[key]);
    std::string numeric = printShapes(row[key], "numeric");
    if (!symbolic.empty())
      about.rows.push_back({label, symbolic + (numeric == symbolic ? "" : " = " + numeric)});
  }
  const Value &copies = json["copies"];
  about.rows.push_back({"Copies", copies["total"].str() + (copies["total"] == copies["active"]
                                                               ? ""
                                                               : ", of which a token meets " +
                                                                     copies["active"].str())});

  Section params{"Parameters", {{}, {}, {}}};
  for (const auto &[name, param] : json["params"].entries())
    params.rows.push_back(
        {name, param["value"].str(), {param["expression"].text().str(), Tone::Faint}});

  const Value &figures = json["contributes"];
  Section costs{"Contributes, over all its copies", {{}, {"", true}, {"", true}}};
  auto add = [&](StringRef label, StringRef key, Unit unit, StringRef share = "") {
    if (figures[key] != Value(0) && (!figures[key].isNone() || key == "params" || key == "macs"))
      costs.rows.push_back(
          {label, figureCell(unit, figures[key]), {shareOf(figures[share], 1), Tone::Faint}});
  };
  add("Parameters", "params", Unit::Count, "shareOfParams");
  add("MACs", "macs", Unit::Macs);
  add("Forward work for each token", "flopsPerToken", Unit::Flops, "shareOfFlops");
  add("Training activations", "activationBytes", Unit::Bytes);
  add("Cache for each token", "cacheBytesPerToken", Unit::Bytes);
  add("Cache for each sequence", "cacheBytesPerSequence", Unit::Bytes);

  Section formulas{"Formulas", {{}, {}, {}}};
  for (StringRef key : {"params", "macs", "flops"})
    if (row["formulas"][key].asString())
      formulas.rows.push_back({key, "=", row["formulas"][key].text()});
  Section rules{"Rules of one copy", {{}, {}, {}}};
  for (const auto &[name, text] : row["rules"].entries())
    rules.rows.push_back({name, "=", text.text()});
  for (const auto &[name, value] : row["ruleInputs"].entries())
    rules.rows.push_back({{name, Tone::Faint}, {"is", Tone::Faint}, {value.str(), Tone::Faint}});

  Section parts{"Largest parts", {{}, {}, {"", true}}};
  for (const Value &part : json["breakdown"].items())
    parts.rows.push_back({part["path"].text(),
                          {part["type"].text().str(), Tone::Faint},
                          figureCell(Unit::Count, part["params"])});
  Section unknown{"Unknown"};
  for (const Value &entry : json["unresolved"].items())
    unknown.items.emplace_back(entry["metric"].text().str() + ": " + entry["reason"].text().str(),
                               Tone::Warning);
  return {json["path"].text().str(),
          json["type"].text().str(),
          {about, costs, params, formulas, rules, parts, unknown}};
}

} // namespace

Expected<Answer> explain(const Question &question) {
  TCAD_TRY(std::shared_ptr<OpenModel> model,
           question.workspace.open(question.arguments["model"], question.options,
                                   Workspace::Need::Analysis));
  const CostAnalysis &analysis = *model->analysis;
  const ModelView &view = analysis.view;
  Expected<NodeId> node = findNode(view, question.arguments["node"].text());
  if (!node) {
    std::string message = llvm::toString(node.takeError());
    Answer answer = answerWith(
        Value::Map{{"path", question.arguments["node"]}, {"notFound", true}, {"message", message}},
        {});
    answer.warnings.push_back({"explain", Severity::Error, "", message});
    answer.verdict = false;
    return answer;
  }
  Value row = analysis.describeNode(*node);
  TCAD_TRY(Value entry, catalogEntry(analysis, *node));
  Value params = describeParams(analysis, *node, entry);
  SmallVector<StringRef> order = params.keys();
  Value kind = view.originOf(*node, "kind");
  Value::List unresolved = analysis.describeUnresolved();
  llvm::erase_if(unresolved, [&](const Value &item) { return item["path"] != row["path"]; });
  Value::Map json{
      {"path", row["path"]},
      {"type", row["type"]},
      {"kind", !kind.isNone()         ? kind
               : row["leaf"].isTrue() ? "primitive"
                                      : "container"},
      {"docs", entry.isNone() ? Value(Value::Map()) : entry["docs"]},
      {"copies", Value::Map{{"total", row["copies"]},
                            {"active", analysis.point.valueOf(view.nodes()[*node].copies.active)}}},
      {"params", params},
      {"paramOrder", Value::List(order.begin(), order.end())},
      {"shapes",
       entry.isNone() ? Value::Map{{"in", Value::Map()}, {"out", Value::Map()}} : entry["ports"]},
      {"contributes", describeContribution(analysis, row)},
      {"breakdown", largestParts(analysis, row["path"].text())},
      {"node", row},
      {"unresolved", unresolved}};
  if (row.find("label"))
    json.emplace_back("label", row["label"]);
  return answerWith(json, pageOf(json, row));
}

} // namespace tcad::queries
