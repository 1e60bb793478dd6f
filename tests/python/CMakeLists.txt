# These test the package as a user has it: from a wheel, in a virtual environment of its own.

find_package(Python3 REQUIRED COMPONENTS Interpreter)

# A link to the environment, which lies outside the checkout.
set(installed ${CMAKE_CURRENT_BINARY_DIR}/installed)
set(wheel_tool ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/wheel_environment.py)
add_test(NAME python.install COMMAND ${wheel_tool} create ${installed} ${PROJECT_BINARY_DIR})
add_test(NAME python.remove COMMAND ${wheel_tool} remove ${installed})
set_tests_properties(python.install PROPERTIES FIXTURES_SETUP python_wheel)
set_tests_properties(python.remove PROPERTIES FIXTURES_CLEANUP python_wheel)

foreach(name dask edge_cases errors exit installation jax layouts ndimage ndimage_binary
             ndimage_filters ndimage_memory ndimage_replay ops pandas series simulate streaming
             streams wheel xarray)
  add_test(NAME python.${name} COMMAND ${wheel_tool} run ${installed} -m pytest -q -rs
                                       -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  set_tests_properties(python.${name} PROPERTIES
    FIXTURES_REQUIRED python_wheel
    ENVIRONMENT "CUDACXX=${CMAKE_CUDA_COMPILER}"
    # Only when every case was skipped does the summary start this way.
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped")
endforeach()
