# Writes the text files under FOLDER that match PATTERN into OUTPUT, as C++ initializers; or
# one FILE, as a string literal.

if(FILE)
  file(READ ${FILE} content)
  file(WRITE ${OUTPUT} "R\"embedded(${content})embedded\"\n")
  return()
endif()

file(GLOB_RECURSE names RELATIVE ${FOLDER} ${FOLDER}/${PATTERN})
list(SORT names)
set(result "")
foreach(name IN LISTS names)
  file(READ ${FOLDER}/${name} content)
  string(APPEND result "{\"${name}\", R\"embedded(${content})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${result}")
