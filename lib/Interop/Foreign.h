// What tcad knows of an op of another dialect. The ops are read by name and through interfaces, so
// that their classes need not be compiled.
#pragma once

#include "tcad/Interop/Registration.h"

namespace tcad::interop {

struct ForeignOp {
  OpCost cost;
  Storage storage;
  KernelForm form;
  StringRef category = "shape";

  static ForeignOp unknown(std::string reason);
  /// tcad has no rule for it.
  static ForeignOp unsupported(mlir::Operation *op);
  static ForeignOp view(Storage::Kind kind = Storage::View);
  /// Its results take no memory.
  static ForeignOp free();
  static ForeignOp copy(StringRef function);
  static ForeignOp pointwise(StringRef function, Expr flops);
  static ForeignOp reduction(StringRef function, Expr flops, Expr row);
  /// `sizes` are batch, m, n and k.
  static ForeignOp product(StringRef function, Shape sizes, Expr otherFlops = 0);

  /// It is written for images in `layout`, and could be for the other. None leaves it as it is.
  void setLayout(std::optional<ImageLayout> layout) {
    form.anyLayout = layout.has_value();
    form.writtenLayout = layout;
  }
};

// Each may take it that the shapes of the op's tensors are known.
ForeignOp describeElementwise(mlir::Operation *op);
ForeignOp describeLinalg(mlir::Operation *op);
ForeignOp describeMemRef(mlir::Operation *op);
ForeignOp describeTensor(mlir::Operation *op);
ForeignOp describeTosa(mlir::Operation *op);

Repetition repetitionOfLoop(mlir::Operation *op);
/// The temporaries of a call are the most that its callee holds beyond its arguments and results.
Expected<Storage> storageOfCall(mlir::Operation *op, const RunContext &context);

/// The name of an arith, math or tosa function in tcad's terms, and its operations for each
/// element.
std::pair<StringRef, int> scalarFunction(StringRef name);

Shape shapeOf(mlir::Value value);
inline Expr elementsOf(mlir::Value value) { return product(shapeOf(value)); }

} // namespace tcad::interop
