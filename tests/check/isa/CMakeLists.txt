add_executable(smemkit_ptx_runner ptx_runner.cpp)
target_link_libraries(smemkit_ptx_runner PRIVATE CUDA::cudart)
set_target_properties(smemkit_ptx_runner PROPERTIES
  OUTPUT_NAME ptx_runner RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

smemkit_check_pytest(isa test_isa.py)
