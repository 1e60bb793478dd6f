add_library(smemkit_check_advice STATIC
  array.cpp
  layout.cpp
  row_length.cpp
  search.cpp
  wording.cpp)
target_link_libraries(smemkit_check_advice PUBLIC smemkit_check_diag PRIVATE fmt::fmt)
smemkit_compile_together(smemkit_check_advice "cpp$")
