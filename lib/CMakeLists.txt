# Each library uses only those above it.

tcad_library(TCADSupport
  Support/Basics.cpp
  Support/DType.cpp
  Support/Encoding.cpp
  Support/File.cpp
  Support/Finding.cpp
  Support/Mistakes.cpp
  Support/Process.cpp
  Support/Table.cpp
  Support/Text.cpp
  Support/Units.cpp
  LINK LLVMSupport)

tcad_library(TCADSymbolic
  Symbolic/Bounds.cpp
  Symbolic/Compiled.cpp
  Symbolic/Expr.cpp
  Symbolic/Formula.cpp
  Symbolic/Lexer.cpp
  Symbolic/ListBuiltins.cpp
  Symbolic/Message.cpp
  Symbolic/NumberBuiltins.cpp
  Symbolic/Opaque.cpp
  Symbolic/Operators.cpp
  Symbolic/Parser.cpp
  Symbolic/Polynomial.cpp
  Symbolic/Print.cpp
  Symbolic/Rational.cpp
  Symbolic/Samples.cpp
  Symbolic/Substitute.cpp
  Symbolic/TensorBuiltins.cpp
  Symbolic/Value.cpp
  LINK TCADSupport)

tcad_library(TCADJson
  Json/Json.cpp
  Json/Parse.cpp
  Json/PlainScan.cpp
  Json/ValueBuilder.cpp
  Json/Writer.cpp
  LINK TCADSymbolic nlohmann_json::nlohmann_json)

tcad_library(TCADMasks
  Masks/Expression.cpp
  Masks/Mask.cpp
  Masks/Share.cpp
  LINK TCADSymbolic)

tcad_library(TCADStereotype
  Stereotype/Layer.cpp
  Stereotype/Param.cpp
  Stereotype/Stereotype.cpp
  LINK TCADJson)

tcad_library(TCADOptions
  Options/Options.cpp
  Options/Readers.cpp
  LINK TCADJson)

tcad_library(TCADHardware
  Hardware/Fit.cpp
  Hardware/Matrix.cpp
  Hardware/Measure.cpp
  Hardware/Network.cpp
  Hardware/Profile.cpp
  Hardware/ReadProfile.cpp
  Hardware/Roofline.cpp
  Hardware/Timings.cpp
  LINK TCADOptions ${CMAKE_DL_LIBS})
add_dependencies(TCADHardware generate_tcad_Hardware_Profiles_inc)

tcad_library(TCADPlanning
  Planning/Algebra/Costs.cpp
  Planning/Algebra/Lowerings.cpp
  Planning/Algebra/Names.cpp
  Planning/Algebra/Target.cpp
  Planning/Arena.cpp
  Planning/ArenaSearch.cpp
  Planning/ArenaValidator.cpp
  Planning/Cluster.cpp
  Planning/ClusterPlan.cpp
  Planning/Fusion.cpp
  Planning/Iteration.cpp
  Planning/KernelGraph.cpp
  Planning/Layout.cpp
  Planning/MemoryUse.cpp
  Planning/MinCut.cpp
  Planning/Partition.cpp
  Planning/Pipeline.cpp
  Planning/Regions.cpp
  Planning/Schedule.cpp
  Planning/TileModel.cpp
  Planning/TileSearch.cpp
  Planning/Usage.cpp
  LINK TCADHardware)

tcad_library(TCADIR MLIR
  IR/Attributes.cpp
  IR/Dialect.cpp
  IR/InferShapes.cpp
  IR/Interfaces.cpp
  IR/LayerCache.cpp
  IR/LayerModels.cpp
  IR/LayerOp.cpp
  IR/Notes.cpp
  IR/Ops.cpp
  IR/Rules.cpp
  IR/Types.cpp
  LINK TCADStereotype MLIRIR)

tcad_library(TCADImport MLIR
  Import/Blocks/Expander.cpp
  Import/Blocks/Functions.cpp
  Import/Blocks/Library.cpp
  Import/Blocks/Parser.cpp
  Import/Blocks/Pattern.cpp
  Import/Blocks/Recipes.cpp
  Import/Catalog.cpp
  Import/Config/Importer.cpp
  Import/Config/Quantization.cpp
  Import/Containers.cpp
  Import/Design/Document.cpp
  Import/Design/Graph.cpp
  Import/Design/Importer.cpp
  Import/Design/Symbols.cpp
  Import/Design/UserBlocks.cpp
  Import/Diagram/Diagram.cpp
  Import/Diagram/Importer.cpp
  Import/Diagram/Inputs.cpp
  Import/Diagram/LegacyParams.cpp
  Import/Diagram/Project.cpp
  Import/Import.cpp
  Import/IRLimits.cpp
  Import/ModelBuilder.cpp
  Import/Onnx/Control.cpp
  Import/Onnx/Elementwise.cpp
  Import/Onnx/GraphLowering.cpp
  Import/Onnx/Indexing.cpp
  Import/Onnx/Lowering.cpp
  Import/Onnx/Network.cpp
  Import/Onnx/Proto.cpp
  Import/Onnx/Roles.cpp
  Import/Onnx/Shapes.cpp
  Import/Onnx/Signal.cpp
  LINK TCADIR TCADMasks TCADOptions MLIRParser)
target_include_directories(TCADImport SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
set_source_files_properties(Import/Onnx/Proto.cpp PROPERTIES
  COMPILE_OPTIONS "-fexceptions;-frtti" SKIP_PRECOMPILE_HEADERS ON)

tcad_library(TCADAnalysis MLIR
  Analysis/Backward.cpp
  Analysis/Budget.cpp
  Analysis/Cluster.cpp
  Analysis/Compute.cpp
  Analysis/CostAnalysis.cpp
  Analysis/Figures.cpp
  Analysis/FindModel.cpp
  Analysis/KeyHeads.cpp
  Analysis/Layout.cpp
  Analysis/Liveness.cpp
  Analysis/ModelView.cpp
  Analysis/NodeRows.cpp
  Analysis/OperatingPoint.cpp
  Analysis/Parameters.cpp
  Analysis/PerToken.cpp
  Analysis/Recording.cpp
  Analysis/Rules.cpp
  Analysis/Serving.cpp
  Analysis/ServingPlan.cpp
  Analysis/StepReader.cpp
  Analysis/Tracer.cpp
  Analysis/Training.cpp
  Analysis/TrainingCost.cpp
  Analysis/TrainingWork.cpp
  Analysis/Unroll.cpp
  Analysis/Weights.cpp
  Analysis/Workload.cpp
  LINK TCADPlanning TCADIR TCADMasks MLIRFunctionInterfaces)

tcad_library(TCADInterop MLIR
  Interop/Control.cpp
  Interop/Dialects.cpp
  Interop/Elementwise.cpp
  Interop/ExternalModels.cpp
  Interop/Linalg.cpp
  Interop/Tensor.cpp
  Interop/Tosa.cpp
  LINK TCADAnalysis MLIRArithDialect MLIRFuncDialect MLIRFuncInlinerExtension MLIRLinalgDialect
       MLIRMathDialect MLIRSCFDialect MLIRTensorDialect MLIRTosaDialect
       MLIRAffineDialect MLIRBufferizationDialect MLIRComplexDialect MLIRControlFlowDialect
       MLIRMemRefDialect MLIRQuantDialect MLIRUBDialect)

tcad_library(TCADReport MLIR
  Report/Csv.cpp
  Report/Format.cpp
  Report/Graph.cpp
  Report/Html.cpp
  Report/Json.cpp
  Report/Nodes.cpp
  Report/Page.cpp
  Report/Report.cpp
  Report/Summary.cpp
  LINK TCADAnalysis)

tcad_library(TCADTransforms MLIR
  Transforms/Annotate.cpp
  Transforms/BindSymbols.cpp
  Transforms/ExpandRepeats.cpp
  Transforms/Passes.cpp
  Transforms/PlanningPasses.cpp
  LINK TCADImport TCADReport MLIRPass)

tcad_embed(tcad/Codegen/Support.inc ${CMAKE_CURRENT_SOURCE_DIR}/Codegen support.py)
tcad_library(TCADCodegen MLIR
  Codegen/ClassWriter.cpp
  Codegen/Expressions.cpp
  Codegen/PyTorch.cpp
  Codegen/Python.cpp
  LINK TCADAnalysis)

tcad_library(TCADService MLIR
  Service/Analyze.cpp
  Service/Codegen.cpp
  Service/Diff.cpp
  Service/Explain.cpp
  Service/Import.cpp
  Service/List.cpp
  Service/Planning/Calibrate.cpp
  Service/Planning/Cost.cpp
  Service/Planning/Fuse.cpp
  Service/Planning/Layout.cpp
  Service/Planning/Matrix.cpp
  Service/Planning/Pack.cpp
  Service/Planning/Plan.cpp
  Service/Planning/Planning.cpp
  Service/Planning/Roofline.cpp
  Service/Planning/Scale.cpp
  Service/Planning/Schedule.cpp
  Service/Planning/Serve.cpp
  Service/Planning/Sweep.cpp
  Service/Planning/Tile.cpp
  Service/Queries.cpp
  Service/Scaling/Document.cpp
  Service/Scaling/Ladder.cpp
  Service/Scaling/Roles.cpp
  Service/Scaling/Scale.cpp
  Service/Show.cpp
  Service/Sweep.cpp
  Service/Workspace.cpp
  LINK TCADCodegen TCADImport TCADInterop TCADReport)

tcad_library(TCADServer MLIR
  Server/Mcp.cpp
  Server/Rpc.cpp
  LINK TCADService)

tcad_library(TCADCAPI MLIR CAPI/Tcad.cpp LINK TCADService)
