# The extension module. Only a wheel installs it: see pyproject.toml.

# nanobind uses the stable ABI, from Python 3.12 on, only if this target exists. CMake defines it
# from 3.26 on, but on Linux it adds nothing to Python::Module.
add_library(Python::SABIModule INTERFACE IMPORTED)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
# Debian's dlpack.h predates DLPack 1, so it comes from the wheel of DLPack's authors.
execute_process(COMMAND ${Python_EXECUTABLE} -m tvm_ffi.config --dlpack-includedir
                OUTPUT_VARIABLE dlpack_include_dir OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${Python_EXECUTABLE} -c "import jaxlib; print(jaxlib.__path__[0])"
                OUTPUT_VARIABLE jaxlib_dir OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)

nanobind_add_module(smemkit_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS
  src/arguments.cpp
  src/array_calls.cpp
  src/call_key.cpp
  src/calls.cpp
  src/fence.cpp
  src/gil.cpp
  src/module.cpp
  src/operand.cpp
  src/ops.cpp
  src/tensors.cpp
  src/xla.cpp)
set_target_properties(smemkit_python PROPERTIES
  OUTPUT_NAME _core
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(smemkit_python SYSTEM PRIVATE ${dlpack_include_dir} ${jaxlib_dir}/include)
target_link_libraries(smemkit_python PRIVATE smemkit_streaming)
smemkit_compile_together(smemkit_python "cpp$")
# The project's warnings are not for nanobind's own sources, whose target is named for the ABI.
get_target_property(nanobind_library smemkit_python LINK_LIBRARIES)
list(FILTER nanobind_library INCLUDE REGEX "^nanobind-static")
target_compile_options(${nanobind_library} PRIVATE -w)

# The bundled runtimes are the last resort: see smemkit/_runtimes.py.
smemkit_search_at_run_time(smemkit_python . ${CMAKE_INSTALL_LIBDIR} ${SMEMKIT_BUNDLE_DIR})
install(TARGETS smemkit_python LIBRARY DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
file(GLOB nanobind_license ${nanobind_ROOT}/../../nanobind-*/licenses/LICENSE)
install(FILES ${nanobind_license} DESTINATION ${SMEMKIT_NOTICE_DIR} RENAME nanobind.txt
        COMPONENT python EXCLUDE_FROM_ALL)
# NVIDIA's wheels lack the name that `nvcc -cudart shared` links to. This is a linker script.
file(CONFIGURE OUTPUT link/libcudart.so CONTENT "INPUT(-l:libcudart.so.13)\n")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/link/libcudart.so
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/smemkit/link COMPONENT python EXCLUDE_FROM_ALL)
