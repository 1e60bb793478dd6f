smemkit_check_program(smemkit_calls_runtime_codes runtime_codes.cu)
# With machine code, so that its kernels' registers are read from the program itself.
set_target_properties(smemkit_calls_runtime_codes PROPERTIES CUDA_ARCHITECTURES 90)
smemkit_check_program(smemkit_calls_blocking blocking.cu)
add_custom_target(smemkit_calls DEPENDS smemkit_calls_runtime_codes smemkit_calls_blocking)

if(TARGET CUDA::cublas AND TARGET CUDA::cuda_driver)
  smemkit_check_program(smemkit_calls_library_codes library_codes.cu)
  target_link_libraries(smemkit_calls_library_codes PRIVATE CUDA::cublas CUDA::cuda_driver)
  add_dependencies(smemkit_calls smemkit_calls_library_codes)
endif()
if(TARGET CUDA::cuda_driver)
  smemkit_check_program(smemkit_calls_driver_codes driver_codes.cu)
  target_link_libraries(smemkit_calls_driver_codes PRIVATE CUDA::cuda_driver ${CMAKE_DL_LIBS})
  add_dependencies(smemkit_calls smemkit_calls_driver_codes)
endif()

smemkit_check_pytest(calls test_calls_as_on_a_gpu.py)
