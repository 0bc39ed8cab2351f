// RUN: tcad-opt --tcad-count-params --tcad-count-compute --tcad-liveness %s | FileCheck %s
// A figure that cannot be known is annotated with the reason.

// CHECK: tcad.model
// CHECK-SAME: tcad.macs = "{{[^"]*}}a black box"
// CHECK-SAME: tcad.params = "{{[^"]*}}a black box"
// CHECK-SAME: tcad.peak_bytes = "{{[^"]*}}a black box"
// CHECK: tcad.scale {{.*}}tcad.flops = 4 :
// CHECK: tcad.unknown {{.*}}tcad.macs = "a black box"
tcad.model "partial" {
  %x = tcad.input "x" : tensor<4xf32>
  %h = tcad.scale "known"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %y = tcad.unknown "odd"(%h) reason "a black box" : (tensor<4xf32>) -> !tcad.unknown
  tcad.yield %y : !tcad.unknown
}
