// RUN: tcad-opt --split-input-file --verify-diagnostics %s
// Shapes have one spelling, and annotations are checked.

tcad.model "m" {
  // expected-error @below {{the tensor has 1 dimension, but [B, 4] has 2}}
  %x = tcad.input "x" : tensor<?xf32, #tcad.shape<[B, 4]>>
  tcad.yield
}

// -----

tcad.model "m" {
  // expected-error @below {{dimension 0 is B in the encoding, so the tensor must say ?}}
  %x = tcad.input "x" : tensor<4xf32, #tcad.shape<[B]>>
  tcad.yield
}

// -----

tcad.model "m" {
  // expected-error @below {{dimension 1 is 4 in the encoding, so the tensor must say 4}}
  %x = tcad.input "x" : tensor<?x?xf32, #tcad.shape<[B, 4]>>
  tcad.yield
}

// -----

tcad.model "m" {
  // expected-error @below {{a dimension cannot be -4}}
  %x = tcad.input "x" : tensor<?xf32, #tcad.shape<[-4]>>
  tcad.yield
}

// -----

tcad.model "m" {
  // expected-error @below {{a tensor of constant shape takes no #tcad.shape}}
  %x = tcad.input "x" : tensor<4xf32, #tcad.shape<[4]>>
  tcad.yield
}

// -----

tcad.model "m" {
  // expected-error @below {{must be a list of sizes}}
  %x = tcad.input "x" : tensor<?xf32, #tcad.shape<B>>
  tcad.yield
}

// -----

tcad.model "m" {
  // expected-error @below {{unknown attribute 'shap'; did you mean 'shape'?}}
  %x = tcad.input "x" : tensor<?xf32, #tcad.shap<[B]>>
  tcad.yield
}

// -----

tcad.model "m" {
  // expected-error @below {{has the unknown attribute 'tcad.mac'; did you mean 'tcad.macs'?}}
  %x = tcad.input "x" attributes {tcad.mac = 1} : tensor<4xf32>
  tcad.yield
}

// -----

tcad.model "m" {
  // expected-error @below {{attribute 'tcad.macs' must be a number or a reason}}
  %x = tcad.input "x" attributes {tcad.macs = [1]} : tensor<4xf32>
  tcad.yield
}

// -----

tcad.model "m" {
  // expected-error @below {{cannot run alongside another op: only layers can}}
  %x = tcad.input "x" attributes {tcad.alongside} : tensor<4xf32>
  tcad.yield
}
