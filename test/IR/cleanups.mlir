// RUN: tcad-opt --cse --canonicalize %s | FileCheck %s
// Equal weights are still two weights, and a layer costs even if its result is unused.

// CHECK-COUNT-2: tcad.input "x"
// CHECK-COUNT-3: tcad.weight "weight"
// CHECK-COUNT-3: tcad.linear "fc"
// CHECK-COUNT-2: tcad.unknown "odd"
// CHECK: tcad.repeat "unused"
// CHECK: tcad.identity "fork"
!x = tensor<4x4xf32>
tcad.model "twins" {
  %x = tcad.input "x" : !x
  %twin = tcad.input "x" : !x
  %a = tcad.weight "weight" : !x
  %b = tcad.weight "weight" : !x
  %unused = tcad.weight "weight" : !x
  %0 = tcad.linear "fc"(%x, %a) {in_features = 4, out_features = 4, bias = false} : (!x, !x) -> !x
  %1 = tcad.linear "fc"(%x, %a) {in_features = 4, out_features = 4, bias = false} : (!x, !x) -> !x
  %2 = tcad.linear "fc"(%x, %b) {in_features = 4, out_features = 4, bias = false} : (!x, !x) -> !x
  %3 = tcad.unknown "odd"(%x) reason "why" : (!x) -> !x
  %4 = tcad.unknown "odd"(%x) reason "why" : (!x) -> !x
  %5 = tcad.repeat "unused"(%x) times 2 : (!x) -> !x {
  ^bb0(%h: !x):
    %out = tcad.identity "fork"(%h) : (!x) -> !x
    tcad.yield %out : !x
  }
  tcad.yield %0 : !x
}
