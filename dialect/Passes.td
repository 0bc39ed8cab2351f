#ifndef TCAD_PASSES_TD
#define TCAD_PASSES_TD

include "mlir/Pass/PassBase.td"

// Besides the options here, these passes take every option of tcad/Options/Options.h as a flag.
class TCAD_QuestionPass<string argument, list<Option> more = []> : Pass<argument, "::mlir::ModuleOp"> {
  let options = [
    Option<"optionsFile", "options", "std::string", "", "A JSON file of options; flags override it">,
    Option<"modelName", "model", "std::string", "", "Which model, if the file holds several">,
  ] # more;
  let dependentDialects = ["::tcad::TCADDialect"];
}

def CostAnalysisPass : TCAD_QuestionPass<"cost-analysis", [
  Option<"format", "format", "std::string", "\"text\"", "text, json, csv, markdown or html">,
  Option<"output", "output", "std::string", "\"-\"", "The file to write the report to">,
  Option<"rows", "rows", "unsigned", "::tcad::defaultTreeRows", "Most nodes to list in text; 0 for all">,
]> {
  let summary = "Report what the model costs";
  let description = "Runs every analysis, writes the report, and annotates the IR as they do.";
}

def CountParamsPass : TCAD_QuestionPass<"tcad-count-params"> {
  let summary = "Annotate nodes with their parameters and buffers";
  let description = [{
    Sets `tcad.params`, `tcad.trainable` and `tcad.buffers` on each node and on the model, over all
    copies. Each is a formula, or a string that says why it is unknown.
  }];
}

def CountComputePass : TCAD_QuestionPass<"tcad-count-compute"> {
  let summary = "Annotate nodes with their MACs and FLOPs";
  let description = "Sets `tcad.macs` and `tcad.flops` on each node and on the model.";
}

def LivenessPass : TCAD_QuestionPass<"tcad-liveness"> {
  let summary = "Annotate nodes with the bytes of activations live while they run";
  let description = [{
    Sets `tcad.live_bytes` on each node, at the operating point, and `tcad.peak_bytes` on the model,
    as a formula.
  }];
}

def BindSymbolsPass : TCAD_QuestionPass<"tcad-bind-symbols", [
  Option<"all", "all", "bool", "false", "Also bind design symbols and those with defaults">,
]> {
  let summary = "Replace symbols by their values";
  let description = [{
    Binds the symbols given in `dims`, and checks every layer again. Once all are bound, the types
    are plain tensors that other dialects' passes understand.
  }];
}

def ExpandRepeatsPass : Pass<"tcad-expand-repeats", "::mlir::ModuleOp"> {
  let summary = "Write out every copy of each repeat";
  let description = [{
    A repeat becomes a subflow of numbered subflows. The copies of a horizontal repeat are
    interleaved and marked `tcad.alongside`, so that they still run in step. No total changes.
  }];
  let options = [
    Option<"maxOps", "max-ops", "uint64_t", "1000000", "Refuse to make more ops than this">,
  ];
  let dependentDialects = ["::tcad::TCADDialect"];
}

#endif // TCAD_PASSES_TD
