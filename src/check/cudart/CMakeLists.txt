find_path(SMEMKIT_ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(SMEMKIT_ZSTD_LIBRARY zstd REQUIRED)
find_path(SMEMKIT_LZ4_INCLUDE_DIR lz4.h REQUIRED)
find_library(SMEMKIT_LZ4_LIBRARY lz4 REQUIRED)

add_library(smemkit_check_fatbin STATIC fatbin.cpp)
target_include_directories(smemkit_check_fatbin SYSTEM PRIVATE
  ${SMEMKIT_ZSTD_INCLUDE_DIR} ${SMEMKIT_LZ4_INCLUDE_DIR})
target_link_libraries(smemkit_check_fatbin
  PUBLIC smemkit_check_diag PRIVATE fmt::fmt ${SMEMKIT_ZSTD_LIBRARY} ${SMEMKIT_LZ4_LIBRARY})

# A program must load whatever it imports. So every function of the toolkit's header gets a weak
# definition that reports it as unsupported, and every per-thread-stream name is an alias.
find_file(SMEMKIT_RUNTIME_HEADER cuda_runtime_api.h PATHS ${CUDAToolkit_INCLUDE_DIRS}
          NO_DEFAULT_PATH REQUIRED)
file(READ ${SMEMKIT_RUNTIME_HEADER} header)
string(REGEX MATCHALL "CUDARTAPI cuda[A-Za-z0-9_]+\\(" stubs "${header}")
list(FILTER stubs EXCLUDE REGEX "_pt(sz|ds)")
list(REMOVE_DUPLICATES stubs)
list(TRANSFORM stubs REPLACE "CUDARTAPI (.+)\\(" "SMEMKIT_UNSUPPORTED(\\1)\n")
list(JOIN stubs "" stubs)
file(CONFIGURE OUTPUT runtime_functions.inc CONTENT "${stubs}")

set(aliases "__cudaLaunchKernel_ptsz = __cudaLaunchKernel;\n")
string(REGEX MATCHALL "__CUDART_API_PT(SZ|DS)\\(cuda[A-Za-z0-9_]+\\)" renamed "${header}")
foreach(entry IN LISTS renamed)
  string(REGEX MATCH "_(PT..)\\((.+)\\)" entry "${entry}")
  string(TOLOWER ${CMAKE_MATCH_1} suffix)
  string(FIND "${stubs}" "(${CMAKE_MATCH_2})" position)
  if(position GREATER_EQUAL 0)
    string(APPEND aliases "${CMAKE_MATCH_2}_${suffix} = ${CMAKE_MATCH_2};\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT exports.ld CONTENT
     "${aliases}VERSION { libcudart.so.13 { global: cuda*; __cuda*; smemkit_check_*; local: *; }; }\n")

add_library(smemkit_check_cudart SHARED
  allocation.cpp
  copies.cpp
  device.cpp
  device_link.cpp
  errors.cpp
  function.cpp
  graphs.cpp
  launch.cpp
  narrowing.cpp
  registration.cpp
  runtime.cpp
  streams.cpp
  tensor_maps.cpp
  unsupported.cpp)
target_include_directories(smemkit_check_cudart SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_include_directories(smemkit_check_cudart PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(smemkit_check_cudart PRIVATE smemkit_check_analysis smemkit_check_fatbin)
target_link_options(smemkit_check_cudart PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/exports.ld
                    LINKER:-Bsymbolic-functions)
set_target_properties(smemkit_check_cudart PROPERTIES
  OUTPUT_NAME cudart
  SOVERSION 13
  LIBRARY_OUTPUT_DIRECTORY ${SMEMKIT_CHECK_RUNTIME_DIR}
  LINK_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/exports.ld)
smemkit_compile_together(smemkit_check_cudart "cpp$" unsupported.cpp)
