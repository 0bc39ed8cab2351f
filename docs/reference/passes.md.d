/work/main/build/include/reference/passes.md: /usr/lib/llvm-22/include/mlir/Pass/PassBase.td
