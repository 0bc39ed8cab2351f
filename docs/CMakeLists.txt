# `ninja docs` copies the generated reference pages into the source tree. A test fails if they are
# out of date.
add_custom_target(docs
  COMMAND ${CMAKE_COMMAND} -E copy ops.md passes.md stereotypes.md
          ${CMAKE_CURRENT_SOURCE_DIR}/reference
  WORKING_DIRECTORY ${PROJECT_BINARY_DIR}/include/reference
  DEPENDS TCADGenerated)
