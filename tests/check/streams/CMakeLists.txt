smemkit_check_program(smemkit_streams_races races.cu)
smemkit_check_program(smemkit_streams_script script.cu)
smemkit_check_program(smemkit_streams_per_thread per_thread.cu --default-stream=per-thread)
add_custom_target(smemkit_streams
  DEPENDS smemkit_streams_races smemkit_streams_script smemkit_streams_per_thread)
if(TARGET CUDA::cublas)
  target_compile_definitions(smemkit_streams_races PRIVATE WITH_CUBLAS)
  target_link_libraries(smemkit_streams_races PRIVATE CUDA::cublas)
endif()

smemkit_check_pytest(streams.races test_races.py)
smemkit_check_pytest(streams.random test_random.py)
