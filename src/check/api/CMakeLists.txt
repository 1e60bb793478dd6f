# Findings name the function that the program called, so its frame must stay on the stack.
add_compile_options(-fno-optimize-sibling-calls)

# Gives the words of a file, apart from its comments.
function(smemkit_read_names result path)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(STRINGS ${path} lines REGEX "^[^#]")
  string(REGEX MATCHALL "[A-Za-z0-9_]+" names "${lines}")
  set(${result} ${names} PARENT_SCOPE)
endfunction()

add_subdirectory(runtime)
add_subdirectory(driver)
add_subdirectory(stand_ins)
