# What `cmake --install` installs. Everything finds its parts by relative paths, so it can be moved.

include(CMakePackageConfigHelpers)

# Other projects' libraries, in a folder where no other program finds them by accident.
set(SMEMKIT_BUNDLE_DIR ${CMAKE_INSTALL_LIBDIR}/smemkit/bundled)
set(SMEMKIT_NOTICE_DIR ${CMAKE_INSTALL_DOCDIR}/licenses)

# Adds FOLDERS, given from the prefix, to the search path of TARGET, which is installed in HOME.
function(smemkit_search_at_run_time target home)
  foreach(folder IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
    cmake_path(ABSOLUTE_PATH home BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${home})
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${folder}")
  endforeach()
  # RUNPATH, unlike RPATH, yields to LD_LIBRARY_PATH, so another CUDA runtime can be put first.
  target_link_options(${target} PRIVATE $<HOST_LINK:LINKER:--enable-new-dtags>)
endfunction()

smemkit_search_at_run_time(smemkit_tool ${CMAKE_INSTALL_BINDIR}
                           ${CMAKE_INSTALL_LIBDIR} ${SMEMKIT_BUNDLE_DIR})
set_property(TARGET smemkit_tool PROPERTY EXPORT_NAME tool)
install(TARGETS smemkit_tool EXPORT smemkit)
install(FILES LICENSE TYPE DOC)
install(DIRECTORY include/smemkit TYPE INCLUDE)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/smemkit)
install(EXPORT smemkit NAMESPACE smemkit:: FILE smemkitTargets.cmake DESTINATION ${config_dir})
write_basic_package_version_file(smemkitConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/smemkitConfig.cmake ${PROJECT_BINARY_DIR}/smemkitConfigVersion.cmake
        DESTINATION ${config_dir})
if(SMEMKIT_BUILD_CHECKER)
  install(FILES cmake/smemkitCheck.cmake DESTINATION ${config_dir})
endif()

if(NOT SMEMKIT_BUILD_LIBRARY)
  return()
endif()

smemkit_search_at_run_time(smemkit ${CMAKE_INSTALL_LIBDIR} ${SMEMKIT_BUNDLE_DIR})
install(TARGETS smemkit EXPORT smemkit)

# The CUDA runtime comes along, so that the library outlives the toolkit that built it.
file(REAL_PATH ${CUDA_cudart_LIBRARY} cudart)
install(FILES ${cudart} DESTINATION ${SMEMKIT_BUNDLE_DIR}
        RENAME libcudart.so.${CUDAToolkit_VERSION_MAJOR})

# Each way of installing CUDA keeps its licence in a different place.
file(REAL_PATH ${CUDAToolkit_BIN_DIR}/.. toolkit)
file(GLOB wheel_licenses ${toolkit}/*/nvidia_cuda_runtime-*/licenses
                         ${toolkit}/../../nvidia_cuda_runtime-*/licenses)
find_file(SMEMKIT_CUDA_LICENSE NAMES EULA.txt License.txt LICENSE copyright NO_DEFAULT_PATH
  PATHS ${wheel_licenses} ${toolkit} /usr/share/doc/libcudart${CUDAToolkit_VERSION_MAJOR}
        /usr/share/doc/cuda-cudart-${CUDAToolkit_VERSION_MAJOR}-${CUDAToolkit_VERSION_MINOR}
  DOC "The licence to install with the CUDA runtime")
if(SMEMKIT_CUDA_LICENSE)
  install(FILES ${SMEMKIT_CUDA_LICENSE} DESTINATION ${SMEMKIT_NOTICE_DIR} RENAME libcudart.txt)
endif()
