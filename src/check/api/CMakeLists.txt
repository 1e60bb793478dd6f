# Findings name the function that the program called, so its frame must stay on the stack.
add_compile_options(-fno-optimize-sibling-calls)

add_subdirectory(runtime)
add_subdirectory(driver)
add_subdirectory(stand_ins)
