tcad_tool(tcad-tblgen
  tcad-tblgen/DocGen.cpp
  tcad-tblgen/Main.cpp
  tcad-tblgen/OpGen.cpp
  tcad-tblgen/Records.cpp
  LINK TCADStereotype LLVMTableGen)

tcad_tool(tcad-opt MLIR tcad-opt/Main.cpp
  LINK TCADTransforms MLIROptLib MLIRTransforms LLVMRemarks)

tcad_tool(tcad MLIR tcad/CommandLine.cpp tcad/Main.cpp LINK TCADService)
