#include "tcad/IR/LayerOp.h"
#include "tcad/IR/Ops.h"
#include "tcad/Support/Text.h"
#include "tcad/Transforms/Transforms.h"

#include "mlir/IR/IRMapping.h"

namespace tcad {
namespace {

/// Whether every op under `op` stores and runs its body once, so that it can be moved or flattened.
bool holdsOnlyPlainSubflows(mlir::Operation *op) {
  return !op->walk([&](ContainerOpInterface inner) {
              auto subflow = llvm::dyn_cast<SubflowOp>(*inner);
              return inner == op || (subflow && !subflow.getIdle()) ? mlir::WalkResult::advance()
                                                                    : mlir::WalkResult::interrupt();
            }).wasInterrupted();
}

/// Puts `op` further down the tree of nodes, under `segments`.
void prependScope(mlir::Operation *op, Value::List segments) {
  if (llvm::isa<WeightOp>(op))
    return;
  Value origin = originOf(op);
  llvm::append_range(segments, origin["scope"].items());
  Value::Map entries = origin.entries();
  setEntry(entries, "scope", std::move(segments));
  op->setAttr("origin", attributeOf(op->getContext(), entries));
}

void inlineSubflow(SubflowOp subflow) {
  mlir::Block &body = *subflow.getBody();
  Value::List scope = originOf(subflow)["scope"].items();
  scope.emplace_back(subflow.getName());
  for (auto [argument, operand] : llvm::zip(body.getArguments(), subflow.getOperands()))
    argument.replaceAllUsesWith(operand);
  for (mlir::Operation &op : llvm::make_early_inc_range(body.without_terminator())) {
    prependScope(&op, scope);
    op.moveBefore(subflow);
  }
  subflow.replaceAllUsesWith(body.getTerminator()->getOperands());
  subflow.erase();
}

/// A subflow that stands in for `op`, with `builder` inside it and nothing in its body yet.
SubflowOp openSubflow(mlir::OpBuilder &builder, mlir::Operation *op, StringRef name,
                      mlir::ValueRange operands, mlir::DictionaryAttr origin = nullptr) {
  auto subflow =
      SubflowOp::create(builder, op->getLoc(), op->getResultTypes(), name, origin, operands);
  builder.createBlock(&subflow.getBodyRegion(), {}, operands.getTypes(),
                      SmallVector<mlir::Location>(operands.size(), op->getLoc()));
  return subflow;
}

void replace(mlir::OpBuilder &builder, mlir::Operation *op, SubflowOp subflow,
             mlir::ValueRange results) {
  YieldOp::create(builder, op->getLoc(), results);
  op->replaceAllUsesWith(subflow);
  op->erase();
}

void expand(RepeatOp repeat, int64_t count) {
  mlir::OpBuilder builder(repeat);
  SubflowOp outer =
      openSubflow(builder, repeat, repeat.getName(), repeat.getOperands(), repeat.getOriginAttr());
  if (repeat.getShared())
    repeat.walk(
        [&](WeightOp weight) { weight->moveBefore(outer.getBody(), outer.getBody()->end()); });
  SmallVector<mlir::Value> operands(outer.getBody()->getArguments());
  mlir::ValueRange results;
  for (int64_t pass = 1; pass <= count; ++pass) {
    auto copy = SubflowOp::create(builder, repeat.getLoc(), repeat.getResultTypes(),
                                  std::to_string(pass), nullptr, operands);
    mlir::IRMapping mapping;
    repeat.getBodyRegion().cloneInto(&copy.getBodyRegion(), mapping);
    results = copy.getResults();
    llvm::copy(results.take_front(repeat.getRepetition().carried), operands.begin());
  }
  replace(builder, repeat, outer, results);
}

/// Clones `body` once for each mapping, a step of all copies at a time.
void cloneInStep(mlir::OpBuilder &builder, mlir::Block &body,
                 llvm::MutableArrayRef<mlir::IRMapping> copies) {
  std::vector<SmallVector<mlir::Operation *, 1>> steps;
  for (mlir::Operation &op : body.without_terminator()) {
    if (llvm::isa<WeightOp>(op)) {
      for (mlir::IRMapping &copy : copies)
        builder.clone(op, copy);
      continue;
    }
    if (steps.empty() || !op.hasAttr(alongsideAttrName))
      steps.emplace_back();
    steps.back().push_back(&op);
  }
  for (ArrayRef<mlir::Operation *> step : steps)
    for (auto [index, copy] : llvm::enumerate(copies))
      for (mlir::Operation *op : step) {
        mlir::Operation *clone = builder.clone(*op, copy);
        prependScope(clone, {std::to_string(index + 1)});
        if (index > 0)
          clone->setAttr(alongsideAttrName, builder.getUnitAttr());
      }
}

void expand(HorizontalRepeatOp repeat, int64_t count) {
  repeat.getBodyRegion().walk(inlineSubflow);
  mlir::OpBuilder builder(repeat);
  SubflowOp outer =
      openSubflow(builder, repeat, repeat.getName(), repeat.getOperands(), repeat.getOriginAttr());
  mlir::Block &body = repeat.getBodyRegion().front();
  std::vector<mlir::IRMapping> copies(count);
  for (mlir::IRMapping &copy : copies)
    copy.map(body.getArguments(), outer.getBody()->getArguments());
  cloneInStep(builder, body, copies);

  mlir::Block &join = repeat.getJoinRegion().front();
  mlir::IRMapping mapping;
  for (auto [yielded, argument] : llvm::zip(body.back().getOperands(), join.getArguments())) {
    auto results = llvm::map_to_vector(copies, [value = yielded](const mlir::IRMapping &copy) {
      return copy.lookupOrDefault(value);
    });
    mapping.map(argument,
                createLayerOp(builder, repeat.getLoc(), *findStereotype("copies"),
                              {builder.getStringAttr("join")}, results, argument.getType())
                    ->getResult(0));
  }
  for (mlir::Operation &op : join.without_terminator())
    builder.clone(op, mapping);
  replace(builder, repeat, outer,
          llvm::map_to_vector(join.back().getOperands(),
                              [&](mlir::Value value) { return mapping.lookupOrDefault(value); }));
}

/// The ops that `op` comes to when expanded.
Expected<Rational> expandedSize(mlir::Operation *op, const Bindings &design) {
  Rational size = 1;
  for (mlir::Region &region : op->getRegions())
    for (mlir::Operation &inner : region.getOps()) {
      TCAD_TRY(Rational innerSize, expandedSize(&inner, design));
      size += innerSize;
    }
  if (!llvm::isa<RepeatOp, HorizontalRepeatOp>(op))
    return size;
  Expr count = llvm::cast<ContainerOpInterface>(op).getRepetition().executed;
  if (std::optional<Rational> number = count.evaluate(design))
    return size * std::max(*number, Rational(1));
  return makeError("{0} repeats {1} times; run --tcad-bind-symbols first", quoted(nodeNameOf(op)),
                   count);
}

} // namespace

Error expandRepeats(mlir::Operation *model, uint64_t maxOps) {
  TCAD_TRY(OperatingPoint point, OperatingPoint::resolve(model, {}));
  TCAD_TRY(Rational size, expandedSize(model, point.design));
  if (size > static_cast<int64_t>(std::min<uint64_t>(maxOps, INT64_MAX)))
    return makeError("expanding would make {0} ops, but max-ops is {1}; costs never need it",
                     size.str(), maxOps);
  removeAnnotations(model);
  // Inner repeats go first. One that cannot be written out without changing a total stays.
  model->walk([&](ContainerOpInterface op) {
    int64_t count = op.getRepetition().executed.substitute(point.design).asInt64().value_or(0);
    if (count < 1)
      return;
    if (auto chain = llvm::dyn_cast<RepeatOp>(*op);
        chain && (!chain.getShared() || holdsOnlyPlainSubflows(chain)))
      expand(chain, count);
    else if (auto wide = llvm::dyn_cast<HorizontalRepeatOp>(*op);
             wide && holdsOnlyPlainSubflows(wide))
      expand(wide, count);
  });
  return Error::success();
}

} // namespace tcad
