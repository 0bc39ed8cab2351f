// RUN: tcad-opt --tcad-count-params %s | FileCheck %s --check-prefix=PARAMS --implicit-check-not=tcad.macs
// RUN: tcad-opt --tcad-count-compute %s | FileCheck %s --check-prefix=WORK --implicit-check-not=tcad.params
// RUN: tcad-opt --tcad-liveness=B=2 %s | FileCheck %s --check-prefix=LIVE
// RUN: tcad-opt --pass-pipeline='builtin.module(tcad-count-params,tcad-count-compute,tcad-liveness{B=2})' \
// RUN:     %s -o %t
// RUN: FileCheck %s --check-prefix=PARAMS < %t
// RUN: FileCheck %s --check-prefix=WORK < %t
// RUN: FileCheck %s --check-prefix=LIVE < %t

// Annotations are recomputed, never trusted.
// RUN: tcad-opt --tcad-count-params=freeze=layers %t | FileCheck %s --check-prefix=FROZEN

// Three copies of 16 weights and 4 biases.
// PARAMS: tcad.model {{.*}}tcad.params = 60 {{.*}}tcad.trainable = 60 :
// PARAMS: tcad.repeat {{.*}}tcad.params = 60 :
// PARAMS: tcad.linear {{.*}}tcad.params = 60 :
// FROZEN: tcad.model {{.*}}tcad.params = 60 {{.*}}tcad.trainable = 0 :
// FROZEN-NOT: tcad.trainable

// 3 * 16 MACs for each sample, and 2 * 48 + 3 * 4 FLOPs.
// WORK: tcad.model {{.*}}tcad.flops = #tcad.expr<108*B>, tcad.macs = #tcad.expr<48*B>
// WORK: tcad.linear {{.*}}tcad.macs = #tcad.expr<48*B>

// A tensor is 16 bytes for each sample. From the second pass on, three are live.
// LIVE: tcad.model {{.*}}tcad.peak_bytes = #tcad.expr<48*B>
// LIVE: tcad.input {{.*}}tcad.live_bytes = 32 :
// LIVE: tcad.linear {{.*}}tcad.live_bytes = 96 :
!x = tensor<?x4xf32, #tcad.shape<[B, 4]>>
tcad.model "stack" {
  tcad.symbol "B"
  %x = tcad.input "x" : !x
  %y = tcad.repeat "layers"(%x) times 3 : (!x) -> !x {
  ^bb0(%h: !x):
    %w = tcad.weight "weight" : tensor<4x4xf32>
    %b = tcad.weight "bias" : tensor<4xf32>
    %out = tcad.linear "fc"(%h, %w, %b) {in_features = 4, out_features = 4}
        : (!x, tensor<4x4xf32>, tensor<4xf32>) -> !x
    tcad.yield %out : !x
  }
  tcad.yield %y : !x
}
