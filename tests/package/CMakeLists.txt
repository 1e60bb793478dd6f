find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_test(NAME package COMMAND ${Python3_EXECUTABLE} -B -m pytest -q -rs -p no:cacheprovider
                              ${CMAKE_CURRENT_SOURCE_DIR})
set(environment
  SMEMKIT_BUILD_DIR=${PROJECT_BINARY_DIR}
  SMEMKIT_HAS_CHECKER=$<BOOL:${SMEMKIT_BUILD_CHECKER}>
  CUDACXX=${CMAKE_CUDA_COMPILER})
set_tests_properties(package PROPERTIES ENVIRONMENT "${environment}")
