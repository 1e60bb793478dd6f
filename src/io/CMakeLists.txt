add_library(smemkit_io STATIC
  convert.cpp
  npy_header.cpp
  npy_reader.cpp
  npy_writer.cpp
  pages.cpp)
target_include_directories(smemkit_io PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(smemkit_io PUBLIC smemkit::smemkit smemkit_support fmt::fmt)
smemkit_compile_together(smemkit_io "cpp$")
