# Reading these takes most of the time that a file of the simulator needs to compile. A compiler cache
# does better without them.
function(smemkit_precompile_standard_headers target)
  if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    target_precompile_headers(${target} PRIVATE
      <algorithm> <any> <array> <atomic> <cmath> <deque> <functional> <map> <memory> <mutex>
      <optional> <set> <span> <string> <unordered_map> <vector>)
  endif()
endfunction()

add_library(smemkit_check_ptx STATIC
  body_parser.cpp
  declaration_parser.cpp
  lexer.cpp
  line_table.cpp
  module_parser.cpp
  names.cpp
  type.cpp)
target_link_libraries(smemkit_check_ptx PUBLIC smemkit_check_diag fmt::fmt)
