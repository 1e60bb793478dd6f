add_library(smemkit_check_ptx STATIC
  body_parser.cpp
  declaration_parser.cpp
  lexer.cpp
  line_table.cpp
  module_parser.cpp
  names.cpp
  type.cpp)
target_link_libraries(smemkit_check_ptx PUBLIC smemkit_check_diag fmt::fmt)
smemkit_compile_together(smemkit_check_ptx "cpp$")
