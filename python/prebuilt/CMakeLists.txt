# In place of the top folder, this makes pip pack a finished build and compile nothing:
#   pip wheel . -Ccmake.source-dir=python/prebuilt -Ccmake.define.SMEMKIT_BUILD_DIR=$PWD/build
cmake_minimum_required(VERSION 3.22)
project(smemkit_prebuilt LANGUAGES NONE)

if(NOT EXISTS ${SMEMKIT_BUILD_DIR}/python/_core.${SKBUILD_SOABI}.so)
  message(FATAL_ERROR "SMEMKIT_BUILD_DIR is '${SMEMKIT_BUILD_DIR}'; expected the full path of a "
                      "build with SMEMKIT_BUILD_PYTHON, for this version of Python.")
endif()
install(SCRIPT ${SMEMKIT_BUILD_DIR}/cmake_install.cmake ALL_COMPONENTS)
