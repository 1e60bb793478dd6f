# Defines smemkit::tool and, for the halves that were built, smemkit::smemkit and
# smemkit_add_check(). It needs no other package, and no CUDA toolkit.
include("${CMAKE_CURRENT_LIST_DIR}/smemkitTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/smemkitCheck.cmake" OPTIONAL)
if(NOT TARGET smemkit::smemkit)
  return()
endif()

# The building blocks are C++20 too. CMake can ask that of nvcc from 3.25.2 on.
if(CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA" AND NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION)
  set_property(TARGET smemkit::smemkit APPEND PROPERTY
               INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-std=c++20>")
elseif(CMAKE_CUDA_COMPILER_ID)
  set_property(TARGET smemkit::smemkit APPEND PROPERTY INTERFACE_COMPILE_FEATURES cuda_std_20)
endif()
