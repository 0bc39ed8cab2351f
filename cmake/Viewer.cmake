# Bundles the viewer, and embeds its page. Without Node.js the page is empty.

find_program(TCAD_NPM npm)
set(has_npm OFF)
if(TCAD_NPM)
  set(has_npm ON)
endif()
option(TCAD_BUILD_VIEWER "Build the browser viewer, which needs Node.js and npm" ${has_npm})

set(embedded ${PROJECT_BINARY_DIR}/include/tcad/Viewer.inc)
if(NOT TCAD_BUILD_VIEWER)
  file(CONFIGURE OUTPUT ${embedded} CONTENT "\"\"\n")
  file(REMOVE ${PROJECT_BINARY_DIR}/viewer/viewer.html)
  return()
endif()
if(NOT TCAD_NPM)
  message(FATAL_ERROR "TCAD_BUILD_VIEWER needs npm on the PATH")
endif()

# The work is done in a copy, to leave the sources and a developer's own packages alone.
set(source ${PROJECT_SOURCE_DIR}/tools/viewer)
set(work ${PROJECT_BINARY_DIR}/viewer)
file(MAKE_DIRECTORY ${work})
add_custom_command(OUTPUT ${work}/installed
  COMMAND ${CMAKE_COMMAND} -E copy ${source}/package.json ${source}/package-lock.json .
  COMMAND ${TCAD_NPM} ci --omit=dev --ignore-scripts --no-audit --no-fund --loglevel=error
  COMMAND ${CMAKE_COMMAND} -E touch installed
  DEPENDS ${source}/package-lock.json
  WORKING_DIRECTORY ${work}
  COMMENT "Installing the viewer's packages (-DTCAD_BUILD_VIEWER=OFF builds without it)"
  VERBATIM)

file(GLOB_RECURSE files CONFIGURE_DEPENDS ${source}/src/*)
add_custom_command(OUTPUT ${work}/viewer.html ${embedded}
  COMMAND ${CMAKE_COMMAND} -E rm -rf src
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${source}/src src
  COMMAND ${CMAKE_COMMAND} -E copy ${source}/build.mjs ${source}/tsconfig.json .
  COMMAND node build.mjs viewer.html
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${embedded} -DFILE=${work}/viewer.html
          -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS ${work}/installed ${files} ${source}/build.mjs
  WORKING_DIRECTORY ${work}
  COMMENT "Bundling the viewer"
  VERBATIM)
add_custom_target(viewer DEPENDS ${embedded})
add_dependencies(TCADReport viewer)
