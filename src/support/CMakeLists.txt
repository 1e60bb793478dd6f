# Plumbing for both halves: files and the terminal.
add_library(smemkit_support STATIC
  file.cpp
  npy_format.cpp
  output_file.cpp
  status_line.cpp
  temporary_name.cpp)
target_include_directories(smemkit_support PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(smemkit_support PRIVATE fmt::fmt)
# Its time goes on system calls, so more would only slow the build.
target_compile_options(smemkit_support PRIVATE -O1)
smemkit_compile_together(smemkit_support "cpp$")
