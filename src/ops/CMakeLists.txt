# Argument checks and dispatch, which both backends share.
add_library(smemkit_ops OBJECT
  add/add.cpp
  common/axes.cpp
  common/overlap.cpp
  common/validate.cpp
  common/window.cpp
  matmul/matmul.cpp
  moving_average/moving_average.cpp
  reduce/reduce.cpp
  scan/scan.cpp
  stencil/stencil.cpp
  stencil/weights.cpp
  transpose/transpose.cpp)
target_link_libraries(smemkit_ops PUBLIC smemkit_backend)
# src/streaming links these two as well.
smemkit_compile_together(smemkit_ops "cpp$" common/overlap.cpp common/window.cpp)

add_library(smemkit SHARED)
add_library(smemkit::smemkit ALIAS smemkit)
set_target_properties(smemkit PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_compile_features(smemkit INTERFACE cxx_std_20)
target_include_directories(smemkit INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(smemkit PRIVATE smemkit_backend smemkit_ops)

include(cpu.cmake)
include(cuda.cmake)
include(matmul/cuda.cmake)
