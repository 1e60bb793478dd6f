# Each example is one file, which `nvcc FILE` builds for any GPU. These builds are for the tests in
# tests/check/docs, and hold what `smemkit check FILE` would compile.
add_custom_target(smemkit_examples)
foreach(name average divergent_barrier dynamic_shared left_neighbour matmul memory_latency
             missing_wait prefix_sum sum_of_eight tile_lifetime transpose_padded transpose_race
             two_blocks)
  add_executable(smemkit_example_${name} ${name}.cu)
  set_target_properties(smemkit_example_${name} PROPERTIES
    OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
    CUDA_ARCHITECTURES 90-virtual)
  target_compile_options(smemkit_example_${name} PRIVATE -lineinfo
                         -Xcompiler=-g1,-fno-optimize-sibling-calls)
  add_dependencies(smemkit_examples smemkit_example_${name})
endforeach()

if(SMEMKIT_BUILD_LIBRARY)
  add_executable(smemkit_example_heat_diffusion heat_diffusion.cpp)
  set_target_properties(smemkit_example_heat_diffusion PROPERTIES
    OUTPUT_NAME heat_diffusion
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(smemkit_example_heat_diffusion PRIVATE smemkit::smemkit)
  add_test(NAME example.heat_diffusion COMMAND smemkit_example_heat_diffusion)
endif()
