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
set_property(SOURCE compiler.cpp PROPERTY
  COMPILE_DEFINITIONS SMEMKIT_BUILD_NVCC="${CUDAToolkit_NVCC_EXECUTABLE}")
set_property(SOURCE drop_in_runtime.cpp PROPERTY
  COMPILE_DEFINITIONS SMEMKIT_CHECK_RUNTIME_SUBDIR="${SMEMKIT_CHECK_RUNTIME_SUBDIR}")
