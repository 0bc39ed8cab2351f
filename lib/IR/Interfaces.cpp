#include "tcad/IR/Interfaces.h"

#include "tcad/IR/Interfaces.cpp.inc"

namespace tcad {
namespace {

thread_local uint64_t latestPeriod = 0, openScopes = 0;

} // namespace

UnchangedIR::UnchangedIR() : period(openScopes++ == 0 ? ++latestPeriod : latestPeriod) {}

UnchangedIR::~UnchangedIR() { --openScopes; }

StringRef nodeNameOf(mlir::Operation *op) {
  if (auto name = op->getAttrOfType<mlir::StringAttr>("name"))
    return name.getValue();
  if (auto symbol = op->getAttrOfType<mlir::StringAttr>("sym_name"))
    return symbol.getValue();
  if (auto named = llvm::dyn_cast<mlir::NameLoc>(op->getLoc()))
    return named.getName().getValue();
  return op->getName().stripDialect();
}

Value originOf(mlir::Operation *op) {
  return valueOf(op->getAttrOfType<mlir::DictionaryAttr>("origin"));
}

ContainerOpInterface asContainer(mlir::Operation *op) {
  auto container = op->getNumRegions() > 0 ? llvm::dyn_cast<ContainerOpInterface>(op) : nullptr;
  return container && container.getRepetition().isKnown ? container : nullptr;
}

mlir::OperandRange bodyOperandsOf(ContainerOpInterface op) {
  return op->getOperands().drop_front(op.getRepetition().controls);
}

SmallVector<mlir::Value> capturedBy(mlir::Operation *op) {
  SmallVector<mlir::Value> captured;
  // Our own containers take all but weights as operands.
  if (op->getNumRegions() == 0 || llvm::isa_and_present<TCADDialect>(op->getDialect()))
    return captured;
  op->walk([&](mlir::Operation *inner) {
    for (mlir::Value operand : inner->getOperands())
      if (inner != op && !op->isAncestor(operand.getParentRegion()->getParentOp()) &&
          !operand.getDefiningOp<WeightOpInterface>())
        captured.push_back(operand);
  });
  return captured;
}

} // namespace tcad
