add_library(smemkit_check_driver STATIC
  collect.cpp
  compiler.cpp
  descendants.cpp
  driver.cpp
  drop_in_runtime.cpp
  elf_file.cpp
  output_file.cpp
  process.cpp
  progress_display.cpp
  scratch_folder.cpp
  staging.cpp)
target_link_libraries(smemkit_check_driver PUBLIC smemkit_check_report PRIVATE fmt::fmt)
target_compile_definitions(smemkit_check_driver PRIVATE
  SMEMKIT_BUILD_NVCC="${CUDAToolkit_NVCC_EXECUTABLE}"
  SMEMKIT_CHECK_RUNTIME_SUBDIR="${SMEMKIT_CHECK_RUNTIME_SUBDIR}")
smemkit_compile_together(smemkit_check_driver "cpp$")
