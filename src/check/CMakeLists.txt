# Includes run one way: api -> device -> analysis -> sim -> ptx -> diag in the checked process, and
# driver -> report -> advice -> diag in the smemkit tool.

# Where the drop-in runtime lies, from the root of the build tree or of the installation. It has a
# folder of its own so that no program finds it by accident.
set(SMEMKIT_CHECK_RUNTIME_SUBDIR lib/smemkit/check)
set(SMEMKIT_CHECK_RUNTIME_DIR ${PROJECT_BINARY_DIR}/${SMEMKIT_CHECK_RUNTIME_SUBDIR}
    CACHE INTERNAL "Folder of the drop-in CUDA runtime in the build tree")

foreach(layer diag ptx sim analysis device api advice report driver)
  add_subdirectory(${layer})
endforeach()

install(TARGETS smemkit_check_cudart
        LIBRARY DESTINATION ${SMEMKIT_CHECK_RUNTIME_SUBDIR} NAMELINK_SKIP)
