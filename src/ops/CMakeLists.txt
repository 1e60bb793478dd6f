# Each op checks its arguments, and names its engine and operator.
add_library(smemkit_ops OBJECT
  add.cpp
  arguments/overlap.cpp
  arguments/result_type.cpp
  arguments/validate.cpp
  arguments/window.cpp
  ewma.cpp
  gaussian_filter.cpp
  matmul.cpp
  moving_average.cpp
  rank_filter.cpp
  recurrence.cpp
  reduce.cpp
  released_abi.cpp
  rolling.cpp
  scan.cpp
  separable_filter.cpp
  split_stages.cpp
  spread.cpp
  stencil.cpp
  transpose.cpp
  without_spare_array.cpp)
target_link_libraries(smemkit_ops PUBLIC smemkit_backend)
# src/streaming links this one as well.
smemkit_compile_together(smemkit_ops "cpp$" arguments/overlap.cpp)

add_library(smemkit SHARED)
add_library(smemkit::smemkit ALIAS smemkit)
set_target_properties(smemkit PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_compile_features(smemkit INTERFACE cxx_std_20)
target_include_directories(smemkit INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(smemkit PRIVATE smemkit_backend smemkit_ops)
