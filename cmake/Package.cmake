# `cpack` makes a tarball of the installation and of every library that a bare system lacks.

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME smemkit-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

# What BundleLibraries.cmake needs to know.
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/BundleLibraries.cmake)
set(CPACK_SMEMKIT_BUNDLE_DIR ${SMEMKIT_BUNDLE_DIR})
set(CPACK_SMEMKIT_NOTICE_DIR ${SMEMKIT_NOTICE_DIR})
set(CPACK_SMEMKIT_COMPILED_IN ${CLI11_DIR} ${nlohmann_json_DIR})
if(SMEMKIT_BUILD_CHECKER)
  list(APPEND CPACK_SMEMKIT_COMPILED_IN ${SMEMKIT_IBERTY_INCLUDE_DIR}/libiberty)
endif()

include(CPack)
