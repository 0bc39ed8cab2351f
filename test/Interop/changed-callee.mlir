// RUN: tcad-opt %s --tcad-count-compute | FileCheck %s --check-prefix=BEFORE
// RUN: tcad-opt %s --mlir-disable-threading --tcad-count-compute --cse --tcad-count-compute | FileCheck %s --check-prefix=AFTER
// RUN: tcad analyze %s --json | FileCheck %s --check-prefix=TYPE

// A call is priced again once its callee has changed: three operations on 8 numbers, and then two.
// BEFORE: func @main{{.*}}tcad.flops = 24 :
// AFTER: func @main{{.*}}tcad.flops = 16 :
// Without weights, the arguments give the model its type.
// TYPE: "dtype": "fp16"
func.func @main(%x: tensor<8xf16>) -> tensor<8xf16> {
  %y = func.call @twice(%x) : (tensor<8xf16>) -> tensor<8xf16>
  return %y : tensor<8xf16>
}

func.func private @twice(%x: tensor<8xf16>) -> tensor<8xf16> {
  %a = arith.negf %x : tensor<8xf16>
  %b = arith.negf %x : tensor<8xf16>
  %y = arith.addf %a, %b : tensor<8xf16>
  return %y : tensor<8xf16>
}
