# The driver's functions are a part of the runtime's library, since they share its device. Their
# lists come from the toolkit's headers.
find_path(headers cudaTypedefs.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE REQUIRED)
file(READ ${headers}/cuda.h header)

string(REGEX MATCHALL "\n +CUDA_(SUCCESS|ERROR_[A-Z0-9_]+) +=" results "${header}")
list(TRANSFORM results REPLACE "\n +([A-Z0-9_]+) +=" "SMEMKIT_RESULT(\\1)\n")
list(JOIN results "" results)
file(CONFIGURE OUTPUT driver_results.inc CONTENT "${results}")

string(REGEX MATCHALL "#define cu[A-Za-z0-9_]+ +__CUDA_API_PT(SZ|DS)\\([A-Za-z0-9_]+" renamed "${header}")
list(TRANSFORM renamed REPLACE ".*PTSZ\\((.+)" "SMEMKIT_PER_THREAD(\\1, ptsz)\n")
list(TRANSFORM renamed REPLACE ".*PTDS\\((.+)" "SMEMKIT_PER_THREAD(\\1, ptds)\n")
list(JOIN renamed "" renamed)
file(CONFIGURE OUTPUT driver_per_thread_functions.inc CONTENT "${renamed}")

# Each version of a function has a type, such as PFN_cuMemAlloc_v3020. The second version's symbol
# ends in _v2, and so on.
file(GLOB type_headers ${headers}/cuda*Typedefs.h)
smemkit_read_names(types other_functions.txt)
list(TRANSFORM types PREPEND *PFN_)
foreach(path IN LISTS type_headers)
  file(READ ${path} header)
  string(REGEX MATCHALL "\\*PFN_cu[A-Za-z0-9_]+" found "${header}")
  list(APPEND types ${found})
endforeach()
list(REMOVE_DUPLICATES types)
list(SORT types COMPARE NATURAL)
set(entry_points "")
set(stubs "")
set(previous "")
foreach(type IN LISTS types)
  string(REGEX MATCH "PFN_(.+)_v([0-9]+)(_pt..)?$" type ${type})
  set(name ${CMAKE_MATCH_1})
  if(NOT CMAKE_MATCH_3)
    if(name STREQUAL previous)
      math(EXPR count "${count} + 1")
      set(suffix _v${count})
    else()
      set(count 1)
      set(suffix "")
    endif()
    set(previous ${name})
    string(APPEND entry_points "{\"${name}\", ${CMAKE_MATCH_2}, \"${suffix}\"},\n")
  endif()
  string(APPEND stubs "SMEMKIT_UNSUPPORTED(${name}${suffix}${CMAKE_MATCH_3})\n")
endforeach()
file(CONFIGURE OUTPUT driver_entry_points.inc CONTENT "${entry_points}")
file(CONFIGURE OUTPUT ../runtime/driver_functions.inc CONTENT "${stubs}")

add_library(smemkit_check_driver_api OBJECT
  allocation.cpp
  contexts.cpp
  copies.cpp
  devices.cpp
  entry_points.cpp
  frame.cpp
  functions.cpp
  graphs.cpp
  launch.cpp
  linking.cpp
  modules.cpp
  older_versions.cpp
  per_thread.cpp
  pointers.cpp
  streams.cpp
  tensor_maps.cpp
  virtual_memory.cpp)
target_include_directories(smemkit_check_driver_api SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_include_directories(smemkit_check_driver_api PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(smemkit_check_driver_api PRIVATE smemkit_check_device ${CMAKE_DL_LIBS})
# Little time is spent here, so more would only slow the build.
target_compile_options(smemkit_check_driver_api PRIVATE -Og)
smemkit_compile_together(smemkit_check_driver_api "cpp$")
target_link_libraries(smemkit_check_cudart PRIVATE smemkit_check_driver_api)
