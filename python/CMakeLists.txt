# The extension module. Only a wheel installs it: see pyproject.toml.

if(Python3_EXECUTABLE AND NOT Python_EXECUTABLE)
  set(Python_EXECUTABLE ${Python3_EXECUTABLE})
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
# Debian's dlpack.h predates DLPack 1, so it comes from the wheel of DLPack's authors.
execute_process(COMMAND ${Python_EXECUTABLE} -m tvm_ffi.config --dlpack-includedir
                OUTPUT_VARIABLE dlpack_include_dir OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)

nanobind_add_module(smemkit_python NOMINSIZE NB_SUPPRESS_WARNINGS
  src/arguments.cpp
  src/calls.cpp
  src/fence.cpp
  src/module.cpp
  src/operand.cpp
  src/ops.cpp)
set_target_properties(smemkit_python PROPERTIES
  OUTPUT_NAME _core
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(smemkit_python SYSTEM PRIVATE ${dlpack_include_dir})
target_link_libraries(smemkit_python PRIVATE smemkit_streaming)
smemkit_compile_together(smemkit_python "cpp$")
# The project's warnings are not for nanobind's own sources.
target_compile_options(nanobind-static PRIVATE -w)

# A process has one CUDA runtime. NVIDIA's wheel comes first, since PyTorch and JAX may need a
# newer one than ours, whichever is imported first.
smemkit_search_at_run_time(smemkit_python . ../nvidia/cu13/lib ${CMAKE_INSTALL_LIBDIR}
                           ${SMEMKIT_BUNDLE_DIR})
install(TARGETS smemkit_python LIBRARY DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
# NVIDIA's wheels lack the name that `nvcc -cudart shared` links to. This is a linker script.
file(CONFIGURE OUTPUT link/libcudart.so CONTENT "INPUT(-l:libcudart.so.13)\n")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/link/libcudart.so
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/smemkit/link COMPONENT python EXCLUDE_FROM_ALL)
