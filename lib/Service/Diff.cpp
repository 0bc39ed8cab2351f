#include "Answers.h"

namespace tcad::queries {
namespace {

using Table = std::map<std::string, Value>;

/// What is compared of one model. Two designs are compared as they are written; anything else, as
/// it was lowered.
struct Outline {
  Table symbols;
  /// `{path, type, label, params}` by path.
  Table blocks;
  /// `{graph, from, to}`.
  Table edges;

  void addBlock(const std::string &path, const Value &type, const Value &label,
                const Value &params) {
    Value::Map block{{"path", path}, {"type", type}, {"params", params.entries().vec()}};
    if (!label.isNone())
      block.emplace_back("label", label);
    blocks[path] = block;
  }

  void addEdge(const std::string &graph, StringRef from, StringRef to) {
    edges[concatv("{0}: {1} -> {2}", graph.empty() ? "<root>" : graph, from, to)] =
        Value::Map{{"graph", graph.empty() ? "<root>" : graph}, {"from", from}, {"to", to}};
  }

  void addGraph(const Value &graph, const std::string &path) {
    for (const Value &node : graph["nodes"].items()) {
      std::string inner = (path.empty() ? "" : path + "/") + node["id"].text().str();
      addBlock(inner, node["type"], node["label"], node["params"]);
      addGraph(node["graph"], inner);
    }
    for (const Value &edge : graph["edges"].items())
      addEdge(path, edge.items()[0].text(), edge.items()[1].text());
  }
};

Outline asWritten(const Value &design) {
  Outline outline;
  outline.symbols.insert(design["symbols"].entries().begin(), design["symbols"].entries().end());
  outline.addGraph(design["graph"], "");
  return outline;
}

/// The settings that decide a node's cost, at the design's values and whatever its file calls them.
Value settingsOf(const CostAnalysis &analysis, NodeId node) {
  Value::Map settings;
  for (mlir::Operation *op : analysis.view.nodes()[node].ops) {
    for (Value params = valueOf(op->getAttr("params"));
         const auto &[name, value] : params.entries())
      setEntry(settings, name, value);
    if (auto container = llvm::dyn_cast<ContainerOpInterface>(op);
        container && !container.getRepetition().stored.isOne())
      setEntry(settings, "count", container.getRepetition().stored);
  }
  return Value(settings).mapNumbers(
      [&](const Expr &e) { return e.substitute(analysis.point.design); });
}

Outline asLowered(const CostAnalysis &analysis) {
  const ModelView &view = analysis.view;
  Outline outline;
  for (const auto &[name, value] : analysis.point.design)
    outline.symbols[name] = value;
  for (NodeId node : view.preorder()) {
    ArrayRef<mlir::Operation *> ops = view.nodes()[node].ops;
    outline.addBlock(view.pathOf(node),
                     ops.empty() ? "scope" : ops.front()->getName().stripDialect(), {},
                     settingsOf(analysis, node));
  }
  for (const Edge &edge : edgesOf(view)) {
    NodeId graph = view.nodes()[std::max(edge.from, edge.to)].parent;
    outline.addEdge(view.pathOf(graph), edge.from == graph ? "_in" : view.nodes()[edge.from].name,
                    edge.to == graph ? "_out" : view.nodes()[edge.to].name);
  }
  return outline;
}

Value change(StringRef key, StringRef name, const Value &from, const Value &to) {
  Value::Map entry{{key.str(), name}, {"from", from}, {"to", to}};
  llvm::erase_if(entry, [](const auto &part) { return part.second.isNone(); });
  return entry;
}

/// `none` if the two blocks are the same.
Value blockChange(const Value &a, const Value &b) {
  Value::Map entry{{"path", a["path"]}};
  for (StringRef key : {"type", "label"})
    if (a[key] != b[key])
      entry.emplace_back(key, change("name", key, a[key], b[key]));
  std::set<StringRef> keys;
  for (const Value *block : {&a, &b})
    for (StringRef key : (*block)["params"].keys())
      keys.insert(key);
  Value::List params;
  for (StringRef key : keys)
    if (a["params"][key] != b["params"][key])
      params.push_back(change("key", key, a["params"][key], b["params"][key]));
  entry.emplace_back("params", params);
  return entry.size() > 2 || !params.empty() ? Value(entry) : Value();
}

std::string describeChange(const Value &entry) {
  return concatv("{0} {1} -> {2}", entry[entry.find("key") ? "key" : "name"].text(), entry["from"],
                 entry["to"]);
}

/// `{added, removed, changed}`, and a line in `section` for each.
Value compare(const Table &a, const Table &b, bool areSymbols, Section &section) {
  Value::List added;
  Value::List removed;
  Value::List changed;
  for (const auto &[name, value] : b)
    if (!a.contains(name)) {
      added.push_back(areSymbols ? change("name", name, {}, value) : value);
      section.items.emplace_back("+ " + name);
    }
  for (const auto &[name, value] : a) {
    auto other = b.find(name);
    if (other == b.end()) {
      removed.push_back(areSymbols ? change("name", name, value, {}) : value);
      section.items.emplace_back("- " + name);
    } else if (areSymbols && value != other->second) {
      section.items.emplace_back(
          "~ " + describeChange(changed.emplace_back(change("name", name, value, other->second))));
    } else if (Value entry = areSymbols ? Value() : blockChange(value, other->second);
               !entry.isNone()) {
      auto parts = llvm::map_to_vector(entry["params"].items(), describeChange);
      for (StringRef key : {"type", "label"})
        if (entry.find(key))
          parts.push_back(describeChange(entry[key]));
      section.items.emplace_back("~ " + name + ": " + llvm::join(parts, ", "));
      changed.push_back(entry);
    }
  }
  return Value::Map{{"added", added}, {"removed", removed}, {"changed", changed}};
}

struct Metric {
  StringRef name;
  StringRef key;
  Unit unit;
};

constexpr Metric metrics[] = {{"parameters", "params.total", Unit::Count},
                              {"active parameters", "params.active", Unit::Count},
                              {"non-embedding parameters", "params.nonEmbedding", Unit::Count},
                              {"training FLOPs/token", "flops.trainPerToken", Unit::Flops},
                              {"forward FLOPs/token", "flops.fwdTotal", Unit::Flops},
                              {"KV bytes/token", "kv.bytesPerToken", Unit::Bytes},
                              {"training memory/GPU", "memory.train.perGpu.total", Unit::Bytes},
                              {"training memory total", "memory.train.total", Unit::Bytes},
                              {"serving memory", "memory.infer.total", Unit::Bytes},
                              {"forward MACs", "compute.macs", Unit::Macs},
                              {"peak activations", "memory.peakActivations", Unit::Bytes}};

Value compareFigures(const Figures &a, const Figures &b, Section &section) {
  Value::List list;
  for (const Metric &metric : metrics) {
    const Value &before = a[metric.key];
    const Value &after = b[metric.key];
    if (!a.find(metric.key) || !b.find(metric.key))
      continue;
    Value ratio = ratioOf(after, before);
    list.emplace_back(Value::Map{{"metric", metric.name},
                                 {"a", before},
                                 {"b", after},
                                 {"delta", before.asNumber() && after.asNumber()
                                               ? *after.asNumber() - *before.asNumber()
                                               : Value()},
                                 {"ratio", ratio}});
    section.rows.push_back({metric.name, figureCell(metric.unit, before),
                            figureCell(metric.unit, after),
                            before == after && !before.isNone() ? "same"
                            : ratio.isNone() ? ""
                                             : concatv("x{0:f3}", ratio.asDouble().value_or(0))});
  }
  return list;
}

} // namespace

Expected<Answer> diff(const Question &question) {
  Options options = question.options;
  std::shared_ptr<OpenModel> sides[2];
  auto openBoth = [&]() -> Error {
    for (auto [side, key] : llvm::zip(sides, std::array{"a", "b"})) {
      TCAD_TRY(side, question.workspace.open(question.arguments[key], options,
                                             Workspace::Need::Analysis));
    }
    return Error::success();
  };
  TCAD_CHECK(openBoth());
  // Both are measured at the larger of their defaults.
  for (const char *symbol : {"B", "T", "S"}) {
    auto valueIn = [&](int side) {
      return sides[side]->analysis->figures[std::string("options.") + symbol].asRational();
    };
    if (valueIn(0) && valueIn(1) && valueIn(0) != valueIn(1))
      options.dims[symbol] = *std::max(valueIn(0), valueIn(1));
  }
  if (options.dims != question.options.dims)
    TCAD_CHECK(openBoth());
  const CostAnalysis &a = *sides[0]->analysis;
  const CostAnalysis &b = *sides[1]->analysis;
  bool areDesigns = sides[0]->imported.design.asMap() && sides[1]->imported.design.asMap();
  Outline before = areDesigns ? asWritten(sides[0]->imported.design) : asLowered(a);
  Outline after = areDesigns ? asWritten(sides[1]->imported.design) : asLowered(b);

  std::string names[] = {a.view.labelOf(ModelView::root), b.view.labelOf(ModelView::root)};
  Page page{names[0] + " -> " + names[1],
            "",
            {{"", {{}, {names[0], true}, {names[1], true}, {"", true}}},
             {"Symbols"},
             {"Blocks"},
             {"Edges"},
             {}}};
  Value::Map at{
      {"T", a.figures["options.T"]}, {"B", a.figures["options.B"]}, {"hardware", a.hardware.id}};
  for (const auto &[key, value] : at)
    if (!value.isNone())
      page.subtitle += concatv("{0} {1} = {2}", page.subtitle.empty() ? "at" : ",", key,
                               value.asString() ? value.text().str() : value.str());
  Value::Map json{{"a", names[0]},
                  {"b", names[1]},
                  {"symbols", compare(before.symbols, after.symbols, true, page.sections[1])},
                  {"blocks", compare(before.blocks, after.blocks, false, page.sections[2])},
                  {"edges", compare(before.edges, after.edges, false, page.sections[3])},
                  {"metrics", compareFigures(a.figures, b.figures, page.sections[0])},
                  {"at", at}};
  bool identical = llvm::all_of(page.sections, [](const Section &s) { return s.items.empty(); });
  json.emplace_back("identical", identical);
  if (identical)
    page.sections.back().items.emplace_back("The structure is the same.");
  constexpr size_t maxShown = 40;
  for (Section &section : page.sections)
    if (size_t count = section.items.size(); count > maxShown) {
      section.items.resize(maxShown);
      section.items.emplace_back(concatv("and {0} more; --json lists all", count - maxShown),
                                 Tone::Faint);
    }
  return answerWith(std::move(json), std::move(page));
}

} // namespace tcad::queries
