# Run by cpack on the staged installation: copies in the shared libraries that it needs, with their
# licence notices, and points each binary at them.

cmake_minimum_required(VERSION 3.22)

set(prefix ${CPACK_TEMPORARY_INSTALL_DIRECTORY})
set(bundle ${prefix}/${CPACK_SMEMKIT_BUNDLE_DIR})
set(notices ${prefix}/${CPACK_SMEMKIT_NOTICE_DIR})
file(MAKE_DIRECTORY ${bundle} ${notices})

find_program(PATCHELF patchelf REQUIRED)

function(output_of result)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE text OUTPUT_STRIP_TRAILING_WHITESPACE
                  COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# Copies the notice of the Debian package that owns PATH, and the licences that it refers to.
function(add_notice name path)
  if(EXISTS ${CPACK_SMEMKIT_EXTRA_NOTICES}/${name}.txt)
    file(COPY_FILE ${CPACK_SMEMKIT_EXTRA_NOTICES}/${name}.txt ${notices}/${name}.txt)
    return()
  endif()
  # dpkg may know a file in /usr/lib by its older name in /lib.
  string(REGEX REPLACE "^/usr" "" older_path ${path})
  execute_process(COMMAND dpkg-query --search ${path} ${older_path}
                  OUTPUT_VARIABLE owners ERROR_QUIET)
  string(REGEX MATCH "^[^:,]+" package "${owners}")
  if(NOT package OR NOT EXISTS /usr/share/doc/${package}/copyright)
    message(FATAL_ERROR "Found no licence notice for ${path}. Put ${name}.txt in a folder, and "
                        "run cpack -D CPACK_SMEMKIT_EXTRA_NOTICES=FOLDER.")
  endif()
  file(READ /usr/share/doc/${package}/copyright notice)
  output_of(source dpkg-query --show "--showformat=\${Source} \${Version}\n" ${package})
  string(STRIP "${source}" source)
  file(WRITE ${notices}/${name}.txt "From the package ${package} (${source}).\n\n${notice}")
  string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]" licenses "${notice}")
  foreach(license IN LISTS licenses)
    if(EXISTS ${license})
      file(COPY ${license} DESTINATION ${notices}/common-licenses FOLLOW_SYMLINK_CHAIN)
    endif()
  endforeach()
endfunction()

function(staged_binaries result)
  file(GLOB_RECURSE files ${prefix}/*)
  foreach(file IN LISTS files)
    file(READ ${file} magic LIMIT 4 HEX)
    if(magic STREQUAL "7f454c46" AND NOT IS_SYMLINK ${file})
      list(APPEND binaries ${file})
    endif()
  endforeach()
  set(${result} ${binaries} PARENT_SCOPE)
endfunction()

staged_binaries(binaries)
file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${binaries} RESOLVED_DEPENDENCIES_VAR libraries
  # The C and C++ run-time libraries belong to the system; the rest are staged already.
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|mvec|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so"
                      "^lib(smemkit|cuda|cudart|cublasLt)\\.so")
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME soname)
  cmake_path(GET library STEM name)
  file(REAL_PATH ${library} library)
  file(COPY_FILE ${library} ${bundle}/${soname})
  add_notice(${name} ${library})
endforeach()

foreach(config_dir IN LISTS CPACK_SMEMKIT_COMPILED_IN)
  cmake_path(GET config_dir FILENAME name)
  add_notice(${name} ${config_dir})
endforeach()
file(GLOB cudart ${bundle}/libcudart.so.*)
if(cudart AND NOT EXISTS ${notices}/libcudart.txt)
  message(FATAL_ERROR "Found no licence for the CUDA runtime; set SMEMKIT_CUDA_LICENSE to its file.")
endif()

# A RUNPATH serves only its own file, so each one that needs a bundled library gets its own.
staged_binaries(binaries)
foreach(binary IN LISTS binaries)
  output_of(needed ${PATCHELF} --print-needed ${binary})
  output_of(search_path ${PATCHELF} --print-rpath ${binary})
  cmake_path(GET binary PARENT_PATH home)
  cmake_path(RELATIVE_PATH bundle BASE_DIRECTORY ${home} OUTPUT_VARIABLE to_bundle)
  string(REPLACE "\n" ";" needed "${needed}")
  string(REPLACE ":" ";" search_path "${search_path}")
  foreach(soname IN LISTS needed)
    if(EXISTS ${bundle}/${soname} AND NOT "$ORIGIN/${to_bundle}" IN_LIST search_path)
      output_of(ignored ${PATCHELF} --add-rpath "$ORIGIN/${to_bundle}" ${binary})
      break()
    endif()
  endforeach()
endforeach()
