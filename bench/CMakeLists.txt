if(SMEMKIT_BUILD_LIBRARY)
  add_subdirectory(cpu)
  add_subdirectory(gpu)
endif()
