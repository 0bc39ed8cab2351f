// RUN: tcad-opt --split-input-file --verify-diagnostics %s
// A layer is checked against its stereotype.

tcad.model "m" {
  %x = tcad.input "x" : tensor<4xf32>
  // expected-error @below {{has the result type 'tensor<5xf32>', but gives 'tensor<4xf32>'}}
  %y = tcad.identity "y"(%x) : (tensor<4xf32>) -> tensor<5xf32>
  tcad.yield
}

// -----

tcad.model "m" {
  %x = tcad.input "x" : tensor<4xf32>
  // expected-error @below {{has 2 results, but gives 1}}
  %y:2 = tcad.identity "y"(%x) : (tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>)
  tcad.yield
}

// -----

tcad.model "m" {
  %x = tcad.input "x" : tensor<4xf32>
  // expected-error @below {{takes 1 input, but has 2}}
  %y = tcad.identity "y"(%x, %x) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  tcad.yield
}

// -----

tcad.model "m" {
  %x = tcad.input "x" : tensor<4xf32>
  // expected-error @below {{takes 1 input and then 2 weights, but has 1 operand}}
  %y = tcad.linear "y"(%x) {in_features = 4, out_features = 4} : (tensor<4xf32>) -> tensor<4xf32>
  tcad.yield
}

// -----

tcad.model "m" {
  %x = tcad.input "x" : tensor<4xf32>
  // expected-error @below {{the weight 'weight' is [4], but the layer expects [4, 4]}}
  %y = tcad.linear "y"(%x, %x, %x) {in_features = 4, out_features = 4}
      : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  tcad.yield
}

// -----

tcad.model "m" {
  %x = tcad.input "x" : tensor<4xf32>
  // expected-error @below {{the parameter 'kind' is required}}
  %y = tcad.activation "y"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  tcad.yield
}

// -----

tcad.model "m" {
  %x = tcad.input "x" : tensor<4xf32>
  // expected-error @below {{did you mean 'gelu'?}}
  %y = tcad.activation "y"(%x) {kind = "geluu"} : (tensor<4xf32>) -> tensor<4xf32>
  tcad.yield
}

// -----

tcad.model "m" {
  %x = tcad.input "x" : tensor<4xf32>
  // expected-error @below {{unknown parameter 'dims'; did you mean 'dim'?}}
  %y = tcad.softmax "y"(%x) {dims = 0} : (tensor<4xf32>) -> tensor<4xf32>
  tcad.yield
}

// -----

tcad.model "m" {
  %x = tcad.input "x" : tensor<4xf32>
  // expected-error @below {{the input [4] has 4 elements, but the shape [2, 3] has 6}}
  %y = tcad.reshape "y"(%x) {to = [2, 3]} : (tensor<4xf32>) -> tensor<2x3xf32>
  tcad.yield
}

// -----

tcad.model "m" {
  %x = tcad.input "x" : tensor<4xf32>
  // expected-error @below {{needs a name}}
  %y = "tcad.identity"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  tcad.yield
}

// -----

tcad.model "m" {
  %x = tcad.input "x" : tensor<4xf32>
  // expected-error @below {{'origin' must be a dictionary}}
  %y = tcad.identity "y"(%x) from ["here"] : (tensor<4xf32>) -> tensor<4xf32>
  tcad.yield
}

// -----

tcad.model "m" {
  %x = tcad.input "x" : tensor<4xf32>
  // expected-error @below {{needs a #tcad.stereotype}}
  %y = tcad.custom "y"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  tcad.yield
}

// -----

tcad.model "m" {
  %x = tcad.input "x" : tensor<4xf32>
  // expected-error @below {{a stereotype needs a name}}
  %y = tcad.custom "y"(%x) is #tcad.stereotype<{"macs": 0}> : (tensor<4xf32>) -> tensor<4xf32>
  tcad.yield
}
