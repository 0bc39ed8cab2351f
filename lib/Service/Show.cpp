// The graph: nodes with their shapes, and the edges between them.
#include "Answers.h"

#include "tcad/Report/Report.h"

namespace tcad::queries {
namespace {

/// `symbolic` has the design's symbols, and `numeric` only those chosen at run time.
Value::Map describe(mlir::Value value, const OperatingPoint &point) {
  Tensor tensor = tensorOf(value.getType());
  Value bound =
      Value(tensor).mapNumbers([&](const Expr &size) { return size.substitute(point.design); });
  return {{"symbolic", tensor.shape ? Value(printShape(*tensor.shape)) : Value()},
          {"numeric", tensor.shape ? Value(bound.str()) : Value()},
          {"dtype", tensor.dtype ? Value(nameOf(point.recast(*tensor.dtype))) : Value()}};
}

Value describeAll(ArrayRef<mlir::Value> values, const OperatingPoint &point) {
  Value::List list;
  for (mlir::Value value : values)
    list.emplace_back(describe(value, point));
  return list;
}

std::string joinShapes(const Value &tensors, StringRef form) {
  auto print = [&](const Value &t) {
    return t[form].isNone() ? StringRef("unknown") : t[form].text();
  };
  return llvm::join(llvm::map_to_vector(tensors.items(), print), ", ");
}

} // namespace

std::vector<Edge> edgesOf(const ModelView &view) {
  ArrayRef<ModelView::Node> nodes = view.nodes();
  std::vector<Edge> edges;
  llvm::DenseSet<std::tuple<NodeId, NodeId, mlir::Value>> seen;
  auto add = [&](NodeId from, NodeId to, mlir::Value value) {
    if (from != to && seen.insert({from, to, value}).second)
      edges.push_back({from, to, value});
  };
  view.model()->walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation *op) {
    bool isExit = op->hasTrait<mlir::OpTrait::IsTerminator>();
    for (mlir::Value value : op->getOperands()) {
      mlir::Operation *producer = value.getDefiningOp();
      if ((producer && llvm::isa<WeightOpInterface>(producer)) ||
          (isExit && op->getParentOp() == view.model()))
        continue;
      // A join's arguments are what the body yields.
      if (mlir::Region *region = value.getParentRegion();
          !producer && region->getRegionNumber() > 0)
        producer = region->getParentOp()
                       ->getRegion(0)
                       .front()
                       .back()
                       .getOperand(llvm::cast<mlir::BlockArgument>(value).getArgNumber())
                       .getDefiningOp();
      if (isExit &&
          op->getParentRegion()->getRegionNumber() + 1 < op->getParentOp()->getNumRegions())
        continue;
      NodeId from = view.nodeOf(producer ? producer : value.getParentRegion()->getParentOp());
      NodeId to = view.nodeOf(isExit ? op->getParentOp() : op);
      // Climb out of scopes until the two are siblings, or parent and child.
      while (from != to && nodes[from].parent != nodes[to].parent && nodes[to].parent != from &&
             nodes[from].parent != to) {
        if (nodes[from].parent > nodes[to].parent) {
          add(from, nodes[from].parent, value);
          from = nodes[from].parent;
        } else {
          add(nodes[to].parent, to, value);
          to = nodes[to].parent;
        }
      }
      add(from, to, value);
    }
  });
  return edges;
}

Expected<Answer> show(const Question &question) {
  TCAD_TRY(std::shared_ptr<OpenModel> model,
           question.workspace.open(question.arguments["model"], question.options,
                                   Workspace::Need::Analysis));
  const ModelView &view = model->analysis->view;
  const OperatingPoint &point = model->analysis->point;
  Section tree{"", {{"Node"}, {"Type"}, {"Output"}, {"Numeric"}, {"Dtype"}}};
  Value::List nodes;
  for (NodeId node : view.preorder()) {
    std::string path = view.pathOf(node);
    Value outputs = describeAll(view.outputsOf(node), point);
    nodes.emplace_back(Value::Map{{"path", path},
                                  {"type", view.typeOf(node)},
                                  {"inputs", describeAll(view.inputsOf(node), point)},
                                  {"outputs", outputs}});
    std::string symbolic = joinShapes(outputs, "symbolic");
    std::string numeric = joinShapes(outputs, "numeric");
    tree.rows.push_back(
        {view.nodes()[node].name,
         {typeWithCount(*model->analysis, node), Tone::Faint},
         symbolic,
         numeric == symbolic ? "" : numeric,
         {outputs.items().empty() ? "" : outputs.items()[0]["dtype"].text().str(), Tone::Faint}});
    tree.rows.back()[0].indent.assign(2 * llvm::count(path, '/'), ' ');
  }
  Value::List edges;
  for (const Edge &edge : edgesOf(view)) {
    Value::Map entry{{"from", view.pathOf(edge.from)}, {"to", view.pathOf(edge.to)}};
    llvm::append_range(entry, describe(edge.value, point));
    edges.emplace_back(std::move(entry));
  }
  Section table{"Symbols", {{}, {"", true}, {}}};
  Value::List symbols;
  for (const SymbolInfo &symbol : point.symbols) {
    Value value = point.valueOf(Expr::symbol(symbol.name));
    bool isDerived =
        symbol.value && !symbol.value->isConstant() && !point.given.contains(symbol.name);
    symbols.emplace_back(Value::Map{{"name", symbol.name},
                                    {"kind", symbol.isDesign ? "design" : "runtime"},
                                    {"value", value},
                                    {"definition", isDerived ? Value(*symbol.value) : Value()}});
    table.rows.push_back({symbol.name,
                          value.isNone() ? "" : value.str(),
                          {isDerived         ? "= " + symbol.value->factored()
                           : symbol.isDesign ? ""
                                             : "chosen at run time",
                           Tone::Faint}});
  }
  std::string name = view.labelOf(ModelView::root);
  return answerWith(
      Value::Map{{"name", name}, {"symbols", symbols}, {"nodes", nodes}, {"edges", edges}},
      {name, model->analysis->format(), {tree, table}});
}

} // namespace tcad::queries
