// Images are NHWC, and the weights of a convolution are [filters, taps..., channels].
#include "Foreign.h"

namespace tcad::interop {
namespace {

Shape listOf(mlir::Operation *op, StringRef name) {
  auto list = op->getAttrOfType<mlir::DenseI64ArrayAttr>(name);
  return list ? Shape(list.asArrayRef().begin(), list.asArrayRef().end()) : Shape();
}

ForeignOp convolution(mlir::Operation *op, StringRef name) {
  Shape input = shapeOf(op->getOperand(0)), weight = shapeOf(op->getOperand(1)),
        output = shapeOf(op->getResult(0));
  Expr biases = product(output);
  if (name == "transpose_conv2d")
    return ForeignOp::product("conv_transpose",
                              {1, product(ArrayRef(input).drop_back()),
                               product(ArrayRef(weight).drop_back()), input.back()},
                              biases);
  // Depthwise weights are [taps..., channels, multiplier].
  bool isDepthwise = name == "depthwise_conv2d";
  Shape taps(isDepthwise ? ArrayRef(weight).drop_back(2)
                         : ArrayRef(weight).drop_front().drop_back());
  Expr groups = isDepthwise ? input.back() : 1;
  ForeignOp described =
      ForeignOp::product("conv",
                         {groups, product(ArrayRef(output).drop_back()), output.back() / groups,
                          input.back() / groups * product(taps)},
                         biases);
  described.form.window = {Shape(ArrayRef(output).drop_front().drop_back()), taps,
                           listOf(op, "stride"), listOf(op, "dilation")};
  return described;
}

ForeignOp alone(Expr flops) { return {{0, std::move(flops)}, {}, {}, "pooling"}; }

ForeignOp onImages(ForeignOp described) {
  described.setLayout(ImageLayout::Nhwc);
  return described;
}

} // namespace

ForeignOp describeTosa(mlir::Operation *op) {
  StringRef name = op->getName().stripDialect();
  auto isOneOf = [&](std::initializer_list<StringRef> names) {
    return llvm::is_contained(names, name);
  };
  if (op->getNumOperands() == 0 || op->getNumResults() != 1)
    return ForeignOp::unsupported(op);
  Shape input = shapeOf(op->getOperand(0)), output = shapeOf(op->getResult(0));
  if (isOneOf({"conv2d", "conv3d", "depthwise_conv2d", "transpose_conv2d"}))
    return name == "conv3d" ? convolution(op, name) : onImages(convolution(op, name));
  if (name == "matmul")
    return ForeignOp::product(name, {output[0], output[1], output[2], input[2]});
  if (isOneOf({"avg_pool2d", "max_pool2d"}))
    return onImages(alone(product(output) * product(listOf(op, "kernel"))));
  if (name == "resize")
    return onImages(alone(StringRef(concatv("{0}", op->getAttr("mode"))).contains("BILINEAR")
                              ? 8 * product(output)
                              : 0));
  if (StringRef kind = name; kind.consume_front("reduce_") || name == "argmax")
    return ForeignOp::reduction(kind, max(product(input) - product(output), 0),
                                product(input) / product(output));
  if (name == "reshape")
    return ForeignOp::view(Storage::Reshape);
  if (isOneOf({"identity", "slice", "transpose"})) {
    ForeignOp view = ForeignOp::view();
    if (auto order = op->getAttrOfType<mlir::DenseI32ArrayAttr>("perms"))
      view.storage.axisOrder.emplace(order.asArrayRef().begin(), order.asArrayRef().end());
    return view;
  }
  if (isOneOf({"concat", "pad", "tile", "reverse", "gather", "scatter"})) {
    ForeignOp copy = ForeignOp::copy(name);
    copy.form.gathered.assign(name == "gather" ? 1 : 0, 0);
    return copy;
  }
  if (!isOneOf({"abs",
                "add",
                "arithmetic_right_shift",
                "bitwise_and",
                "bitwise_not",
                "bitwise_or",
                "bitwise_xor",
                "cast",
                "ceil",
                "clamp",
                "clz",
                "cos",
                "equal",
                "erf",
                "exp",
                "floor",
                "greater",
                "greater_equal",
                "intdiv",
                "log",
                "logical_and",
                "logical_left_shift",
                "logical_not",
                "logical_or",
                "logical_right_shift",
                "logical_xor",
                "maximum",
                "minimum",
                "mul",
                "negate",
                "pow",
                "reciprocal",
                "rescale",
                "rsqrt",
                "select",
                "sigmoid",
                "sin",
                "sub",
                "table",
                "tanh"}))
    return ForeignOp::unsupported(op);
  auto [function, cost] = scalarFunction(name);
  return ForeignOp::pointwise(function, product(output) * cost);
}

} // namespace tcad::interop
