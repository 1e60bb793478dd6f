add_custom_target(smemkit_cases)
file(GLOB sources CONFIGURE_DEPENDS programs/*.cu hardware/*.cu)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  smemkit_check_program(smemkit_case_${name} ${source})
  add_dependencies(smemkit_cases smemkit_case_${name})
endforeach()

smemkit_check_pytest(cases test_cases.py)

set(features cub_algorithms hopper_layouts hopper_updates language linked_main many_blocks pipelines runtime_calls
             stages streams_and_graphs synchronisation thrust_algorithms unclear)
if(TARGET CUDA::cublas)
  list(APPEND features cublas_products)
endif()
foreach(name IN LISTS features)
  smemkit_check_program(smemkit_feature_${name} features/${name}.cu)
  add_dependencies(smemkit_cases smemkit_feature_${name})
endforeach()
target_compile_options(smemkit_feature_streams_and_graphs PRIVATE --default-stream=per-thread)
target_sources(smemkit_feature_linked_main PRIVATE features/linked_part.cu)
set_target_properties(smemkit_feature_linked_main PROPERTIES
  CUDA_SEPARABLE_COMPILATION ON CUDA_ARCHITECTURES 90)
if(TARGET CUDA::cublas)
  target_link_libraries(smemkit_feature_cublas_products PRIVATE CUDA::cublas CUDA::cublasLt)
endif()

foreach(name language pipelines synchronisation)
  smemkit_check_program(smemkit_debug_${name} features/${name}.cu -G)
  set_target_properties(smemkit_debug_${name} PROPERTIES OUTPUT_NAME ${name}_debug)
  add_dependencies(smemkit_cases smemkit_debug_${name})
endforeach()
set_target_properties(smemkit_feature_hopper_layouts smemkit_feature_hopper_updates
  smemkit_feature_pipelines smemkit_debug_pipelines PROPERTIES CUDA_ARCHITECTURES 90a-virtual)

if(TARGET CUDA::cuda_driver)
  add_executable(smemkit_feature_driver_calls features/driver_calls.cpp)
  target_link_libraries(smemkit_feature_driver_calls PRIVATE CUDA::cuda_driver)
  set_target_properties(smemkit_feature_driver_calls PROPERTIES
    OUTPUT_NAME driver_calls RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(smemkit_cases smemkit_feature_driver_calls)
endif()

smemkit_check_pytest(features test_features.py)
smemkit_check_pytest(narrowing test_narrowing.py)
