# The header that `--launch` builds programs with, as one string literal.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS launch/launcher.cuh)
file(READ launch/launcher.cuh launcher)
file(CONFIGURE OUTPUT launcher.inc CONTENT [[R"launcher(@launcher@)launcher"]] @ONLY)

add_library(smemkit_check_driver STATIC
  collect.cpp
  compiler.cpp
  descendants.cpp
  driver.cpp
  drop_in_runtime.cpp
  elf_file.cpp
  launch/kernel_choice.cpp
  launch/launch_program.cpp
  launch/launch_source.cpp
  launch/launch_text.cpp
  launch/npy_argument.cpp
  launch/signatures.cpp
  launch/statements.cpp
  process.cpp
  progress_display.cpp
  python.cpp
  report_file.cpp
  scratch_folder.cpp
  staging.cpp)
target_include_directories(smemkit_check_driver PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(smemkit_check_driver PUBLIC smemkit_check_report smemkit_support PRIVATE fmt::fmt)
target_compile_definitions(smemkit_check_driver PRIVATE
  SMEMKIT_BUILD_NVCC="${CUDAToolkit_NVCC_EXECUTABLE}"
  SMEMKIT_CHECK_RUNTIME_SUBDIR="${SMEMKIT_CHECK_RUNTIME_SUBDIR}")
# Its time goes on waiting for other programs, so more would only slow the build.
target_compile_options(smemkit_check_driver PRIVATE -O0)
smemkit_compile_together(smemkit_check_driver "cpp$")

add_library(smemkit_check_follower MODULE preload/follower.cpp preload/opener.cpp)
set_source_files_properties(preload/opener.cpp PROPERTIES
  COMPILE_OPTIONS "-O2;-foptimize-sibling-calls;-fno-sanitize=all")
target_include_directories(smemkit_check_follower PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(smemkit_check_follower PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(smemkit_check_follower PROPERTIES
  OUTPUT_NAME follower LIBRARY_OUTPUT_DIRECTORY ${SMEMKIT_CHECK_RUNTIME_DIR})
add_dependencies(smemkit_check_driver smemkit_check_follower)
install(TARGETS smemkit_check_follower LIBRARY DESTINATION ${SMEMKIT_CHECK_RUNTIME_SUBDIR})

# The adapters for Python programs lie beside the runtime, so that any Python can load them.
set(adapters ${PROJECT_SOURCE_DIR}/python/smemkit/check)
file(MAKE_DIRECTORY ${SMEMKIT_CHECK_RUNTIME_DIR})
file(CREATE_LINK ${adapters} ${SMEMKIT_CHECK_RUNTIME_DIR}/python SYMBOLIC)
install(DIRECTORY ${adapters}/ DESTINATION ${SMEMKIT_CHECK_RUNTIME_SUBDIR}/python
        PATTERN __pycache__ EXCLUDE)

# Checked sources find smemkit's own headers beside the tool, in the build tree too.
if(NOT EXISTS ${PROJECT_BINARY_DIR}/include)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
endif()
