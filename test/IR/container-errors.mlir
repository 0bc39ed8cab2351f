// RUN: tcad-opt --split-input-file --verify-diagnostics --allow-unregistered-dialect %s
// A container's regions must agree with it, and its counts be possible.

tcad.model "m" {
  %x = tcad.input "x" : tensor<4xf32>
  // expected-error @below {{but the body's arguments are ('tensor<4xf16>')}}
  %y = tcad.subflow "y"(%x) : (tensor<4xf32>) -> tensor<4xf16> {
  ^bb0(%h: tensor<4xf16>):
    tcad.yield %h : tensor<4xf16>
  }
  tcad.yield
}

// -----

tcad.model "m" {
  %x = tcad.input "x" : tensor<4xf32>
  // expected-error @below {{results are ('tensor<4xf16>'), but the values yielded are ('tensor<4xf32>')}}
  %y = tcad.subflow "y"(%x) : (tensor<4xf32>) -> tensor<4xf16> {
  ^bb0(%h: tensor<4xf32>):
    tcad.yield %h : tensor<4xf32>
  }
  tcad.yield
}

// -----

tcad.model "m" {
  %x = tcad.input "x" : tensor<4xf32>
  // expected-note @below {{pass it as an operand here}}
  %y = tcad.subflow "y"(%x) : (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%h: tensor<4xf32>):
    // expected-error @below {{uses an activation from outside its region}}
    tcad.yield %x : tensor<4xf32>
  }
  tcad.yield
}

// -----

tcad.model "m" {
  %x = tcad.input "x" : tensor<4xf32>
  // expected-error @below {{the count must be a whole number of at least 0, not -1}}
  %y = tcad.repeat "y"(%x) times -1 : (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%h: tensor<4xf32>):
    tcad.yield %h : tensor<4xf32>
  }
  tcad.yield
}

// -----

tcad.model "m" {
  %x = tcad.input "x" : tensor<4xf32>
  // expected-error @below {{carries 2 values, but has 1 operand and 1 result}}
  %y = tcad.repeat "y"(%x) times 2 carrying 2 : (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%h: tensor<4xf32>):
    tcad.yield %h : tensor<4xf32>
  }
  tcad.yield
}

// -----

tcad.model "m" {
  %x = tcad.input "x" : tensor<4xf32>
  // expected-error @below {{but the carried results are ('tensor<4xf16>')}}
  %y = tcad.repeat "y"(%x) times 2 : (tensor<4xf32>) -> tensor<4xf16> {
  ^bb0(%h: tensor<4xf32>):
    %half = tcad.cast "half"(%h) {to = "fp16"} : (tensor<4xf32>) -> tensor<4xf16>
    tcad.yield %half : tensor<4xf16>
  }
  tcad.yield
}

// -----

tcad.model "m" {
  %x = tcad.input "x" : tensor<4xf32>
  // expected-error @below {{the count must be a whole number of at least 1, not 0}}
  %y = tcad.horizontal_repeat "y"(%x) times 0 : (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%h: tensor<4xf32>):
    tcad.yield %h : tensor<4xf32>
  } join {
  ^bb0(%all: tensor<4xf32>):
    tcad.yield %all : tensor<4xf32>
  }
  tcad.yield
}

// -----

tcad.model "m" {
  %x = tcad.input "x" : tensor<4xf32>
  // expected-error @below {{copies of the body's results are ('tensor<3x4xf32>'), but the join's}}
  %y = tcad.horizontal_repeat "y"(%x) times 3 : (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%h: tensor<4xf32>):
    tcad.yield %h : tensor<4xf32>
  } join {
  ^bb0(%all: tensor<4xf32>):
    tcad.yield %all : tensor<4xf32>
  }
  tcad.yield
}

// -----

tcad.model "m" {
  %x = tcad.input "x" : tensor<4xf32>
  // expected-error @below {{the number chosen must be a whole number of at least 1, not 0}}
  %y = tcad.experts "y"(%x) choose 0 of 4 : (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%h: tensor<4xf32>):
    tcad.yield %h : tensor<4xf32>
  }
  tcad.yield
}

// -----

tcad.model "m" {
  %x = tcad.input "x" : tensor<4xf32>
  // expected-error @below {{the count must be a whole number of at least 1, not 0}}
  %y = tcad.experts "y"(%x) choose 1 of 0 : (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%h: tensor<4xf32>):
    tcad.yield %h : tensor<4xf32>
  }
  tcad.yield
}

// -----

// expected-error @below {{has a region that does not end in tcad.yield}}
tcad.model "m" {
  "other.return"() : () -> ()
}
