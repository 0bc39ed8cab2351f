tcad_generate(tcad/IR/LayerOps.h.inc tcad-tblgen Stereotypes.td --gen-op-classes)
tcad_generate(tcad/IR/LayerOps.def tcad-tblgen Stereotypes.td --gen-op-definitions)
tcad_generate(reference/stereotypes.md tcad-tblgen Stereotypes.td --gen-reference)
tcad_embed(tcad/Import/Blocks.inc ${CMAKE_CURRENT_SOURCE_DIR}/blocks *.blocks)
