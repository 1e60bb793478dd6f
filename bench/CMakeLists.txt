if(SMEMKIT_BUILD_LIBRARY)
  add_subdirectory(gpu)
endif()
