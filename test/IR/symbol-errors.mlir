// RUN: tcad-opt --split-input-file --verify-diagnostics %s
// Symbols, and the ops that may hold them.

tcad.model "m" {
  // expected-error @below {{'2 fast' is not a valid name}}
  tcad.symbol "2 fast"
  tcad.yield
}

// -----

tcad.model "m" {
  // expected-error @below {{is a design symbol, so it needs a value}}
  tcad.symbol design "D"
  tcad.yield
}

// -----

tcad.model "m" {
  // expected-error @below {{its value must be a whole number of at least 1, not 0}}
  tcad.symbol "B" = 0
  tcad.yield
}

// -----

tcad.model "m" {
  // expected-error @below {{expected an integer or a #tcad.expr}}
  tcad.symbol "B" = "four"
  tcad.yield
}

// -----

tcad.model "m" {
  tcad.symbol "B"
  // expected-error @below {{declares 'B' a second time}}
  tcad.symbol "B"
  tcad.yield
}

// -----

tcad.model "m" {
  tcad.symbol "B"
  // expected-error @below {{is defined by 'B', which is not an earlier design symbol}}
  tcad.symbol design "D" = #tcad.expr<2*B>
  tcad.yield
}

// -----

// expected-error @below {{expects parent op 'tcad.model'}}
tcad.symbol "B"

// -----

// expected-error @below {{expects parent op 'tcad.model'}}
%x = tcad.input "x" : tensor<4xf32>
