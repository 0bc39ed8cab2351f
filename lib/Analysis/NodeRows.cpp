// Nodes, tensors and unknowns in the form of the JSON report.
#include "Sections.h"

#include "tcad/IR/LayerOp.h"
#include "tcad/Support/Text.h"

#include <mutex>
#include <unordered_map>

namespace tcad {
namespace {

/// The formulas of a node's ops. With several ops, each name starts with that of its op.
OpDescription describeOps(ArrayRef<mlir::Operation *> ops) {
  OpDescription all;
  for (mlir::Operation *op : ops) {
    auto costed = llvm::dyn_cast<CostOpInterface>(op);
    OpDescription one = costed ? costed.describe() : OpDescription();
    if (ops.size() == 1)
      return one;
    std::string prefix = op->getName().stripDialect().str() + ".";
    for (auto &[key, value] : one.formulas)
      setEntry(all.formulas, prefix + key, value);
    for (auto &[key, value] : one.inputs)
      setEntry(all.inputs, prefix + key, value);
  }
  return all;
}

/// Looks `key` up, or works its value out. Recursion is allowed, and the table stays small.
template <typename Table, typename Key, typename Work>
auto remembered(std::mutex &mutex, Table &table, const Key &key, Work work) {
  constexpr size_t maxEntries = 1 << 14;
  std::unique_lock lock(mutex);
  if (auto found = table.find(key); found != table.end())
    return found->second;
  lock.unlock();
  auto value = work();
  lock.lock();
  if (table.size() < maxEntries)
    table.try_emplace(key, value);
  return value;
}

} // namespace

struct CostAnalysis::Memo {
  std::mutex mutex;
  llvm::DenseMap<mlir::Type, Value> tensors;
  llvm::DenseMap<mlir::Type, Amount> bytes;
  std::unordered_map<Expr, std::string, ExprHash> texts;
  /// A layer's rules and their inputs.
  llvm::DenseMap<const Layer *, std::pair<Value, Value>> rules;
};

std::shared_ptr<CostAnalysis::Memo> CostAnalysis::makeMemo() { return std::make_shared<Memo>(); }

Value CostAnalysis::describeTensor(mlir::Type type) const {
  return remembered(memo->mutex, memo->tensors, type, [&] {
    Tensor tensor = tensorOf(type);
    Value shape = tensor.shape ? Value::ofNumbers(*tensor.shape) : Value();
    return Value(Value::Map{
        {"shape", shape},
        {"numeric", shape.mapNumbers([&](const Expr &e) { return e.substitute(point.values); })},
        {"dtype", tensor.dtype ? Value(nameOf(point.recast(*tensor.dtype))) : Value()}});
  });
}

std::string CostAnalysis::textOf(const Expr &formula) const {
  return remembered(memo->mutex, memo->texts, formula, [&] { return formula.factored(); });
}

Amount CostAnalysis::bytesOf(ArrayRef<mlir::Value> values) const {
  Amount sum;
  llvm::SmallDenseSet<mlir::Value> seen;
  for (mlir::Value value : values)
    if (seen.insert(value).second)
      sum += remembered(memo->mutex, memo->bytes, value.getType(),
                        [&] { return Amount::of(point.bytesOf(tensorOf(value.getType()))); });
  return sum;
}

Value describeLiveBuffers(const CostAnalysis &analysis, const Trace &trace, const Peak &peak) {
  Value::List list;
  for (size_t index : peak.live) {
    const Trace::Buffer &buffer = trace.buffers[index];
    Value::Map entry;
    entry.reserve(buffer.value ? 6 : 3);
    auto argument = llvm::dyn_cast_if_present<mlir::BlockArgument>(buffer.value);
    entry.emplace_back("path", argument && buffer.node == ModelView::root
                                   ? concatv("arg{0}", argument.getArgNumber())
                                   : analysis.view.pathOf(buffer.node));
    entry.emplace_back("bytes", analysis.point.valueOf(buffer.bytes));
    entry.emplace_back("kind", nameOf(buffer.use));
    if (buffer.value)
      llvm::append_range(entry, analysis.describeTensor(buffer.value.getType()).entries());
    list.emplace_back(std::move(entry));
  }
  return list;
}

Value describeTimeline(const CostAnalysis &analysis, const Trace &trace, const Peak &peak) {
  constexpr size_t maxPoints = 256;
  ArrayRef<Rational> bytes = peak.bytes.complete ? ArrayRef(peak.timeline) : ArrayRef<Rational>();
  size_t stride = llvm::divideCeil(bytes.size(), maxPoints);
  Value::List points;
  // The first step only stands for the caller handing over the inputs.
  for (size_t start = 1; start < bytes.size(); start += stride) {
    size_t step = llvm::max_element(bytes.drop_front(start).take_front(stride)) - bytes.begin();
    points.emplace_back(Value::Map{{"step", static_cast<int64_t>(step)},
                                   {"path", analysis.view.pathOf(trace.steps[step].node)},
                                   {"phase", nameOf(trace.steps[step].phase)},
                                   {"bytes", bytes[step]}});
  }
  return points;
}

Value CostAnalysis::describeNode(NodeId node, bool withFormulas) const {
  Value::Map row;
  row.reserve(32);
  forEachEntry(node, withFormulas,
               [&](StringRef key, const Value &value) { row.emplace_back(key, value); });
  return row;
}

void CostAnalysis::forEachEntry(NodeId id, bool withFormulas,
                                function_ref<void(StringRef, const Value &)> add) const {
  const ModelView::Node &node = view.nodes()[id];
  SmallVector<mlir::Value> inputs = view.inputsOf(id);
  SmallVector<mlir::Value> outputs = view.outputsOf(id);
  add("path", view.pathOf(id));
  add("name", view.labelOf(id));
  add("type", view.typeOf(id));
  add("category", view.categoryOf(id));
  for (StringRef key : {"id", "label"})
    if (Value entry = view.originOf(id, key); !entry.isNone())
      add(key, entry);
  add("parent", node.parent == ModelView::root ? Value() : view.pathOf(node.parent));
  add("leaf", node.children.empty());
  add("copies", point.valueOf(node.copies.stored));
  add("executions", point.valueOf(node.copies.executed));
  auto describeAll = [&](ArrayRef<mlir::Value> values) {
    Value::List list;
    for (mlir::Value value : values)
      list.push_back(describeTensor(value.getType()));
    return list;
  };
  add("inputs", describeAll(inputs));
  add("outputs", describeAll(outputs));

  Value::Map formulas;
  formulas.reserve(4);
  Value::Map lowerBounds;
  auto addFigure = [&](StringRef key, const Amount &amount) {
    Value value = point.valueOf(amount.known);
    if (!amount.complete)
      lowerBounds.emplace_back(key, std::exchange(value, {}));
    else if (withFormulas && !amount.known.isConstant())
      formulas.emplace_back(key, textOf(amount.known));
    add(key, value);
  };
  const ParameterCounts &counts = parameters.perNode[id];
  addFigure("params", counts.total);
  addFigure("trainable", counts.trainable);
  addFigure("activeParams", counts.active);
  addFigure("buffers", counts.buffers);
  addFigure("weightBytes", counts.bytes);
  addFigure("macs", compute.perNode[id].macs);
  addFigure("flops", compute.perNode[id].flops());
  addFigure("inputBytes", bytesOf(inputs));
  addFigure("outputBytes", bytesOf(outputs));
  addFigure("gradientBytes", counts.gradientBytes);
  addFigure("optimizerBytes", counts.optimizerBytes);
  const std::optional<Rational> &live = liveBytes[id];
  add("liveBytes", live && inferencePeak.bytes.complete ? Value(*live) : Value());
  add("savedBytes", savedBytes.empty() ? Value() : point.valueOf(savedBytes[id]));
  if (!lowerBounds.empty())
    add("lowerBounds", std::move(lowerBounds));
  if (withFormulas) {
    auto describe = [&] {
      OpDescription description = describeOps(node.ops);
      return std::pair<Value, Value>(std::move(description.formulas),
                                     std::move(description.inputs));
    };
    const Layer *layer = node.ops.size() == 1 && isLayerOp(node.ops[0])
                             ? llvm::expectedToOptional(layerOf(node.ops[0])).value_or(nullptr)
                             : nullptr;
    auto [rules, ruleInputs] =
        layer ? remembered(memo->mutex, memo->rules, layer, describe) : describe();
    add("formulas", std::move(formulas));
    add("rules", rules);
    add("ruleInputs", ruleInputs);
  }
}

Value::List CostAnalysis::describeUnresolved() const {
  Value::List list;
  auto add = [&](const Unresolved &entry) {
    list.emplace_back(Value::Map{{"path", view.pathOf(entry.node)},
                                 {"name", view.labelOf(entry.node)},
                                 {"metric", entry.metric},
                                 {"reason", entry.reason},
                                 {"cause", view.pathOf(entry.cause)}});
  };
  llvm::for_each(unresolved, add);
  for (const Figure &figure : figures.all()) {
    if (!figure.formula || !figure.value.isNone() || !figure.lowerBound.isNone())
      continue;
    SymbolSet free;
    figure.formula->known.substitute(point.values).collectSymbols(free);
    add({ModelView::root, figure.key,
         free.empty() ? "it is not defined at these values"
                      : concatv("it needs a value for {0}; give one as in dims={1}=128",
                                llvm::join(free, " and "), *free.begin()),
         ModelView::root});
  }
  return list;
}

} // namespace tcad
