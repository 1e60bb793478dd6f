# libFuzzer needs clang, whatever compiles the rest.
find_program(SMEMKIT_FUZZ_COMPILER NAMES clang++-19 DOC "The clang++ that builds the fuzzers")
if(NOT SMEMKIT_FUZZ_COMPILER)
  message(WARNING "The fuzzers are not built: set SMEMKIT_FUZZ_COMPILER to a clang++ with libFuzzer")
  return()
endif()
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_package(nlohmann_json REQUIRED)

add_custom_target(smemkit_fuzzers ALL)

# smemkit_fuzzer(NAME SOURCES file... [LIBRARIES file...]) builds NAME_fuzzer.cpp as one unit with
# SOURCES, which are given from src/. That is several times quicker than compiling each alone.
function(smemkit_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  list(TRANSFORM arg_SOURCES PREPEND --include=${PROJECT_SOURCE_DIR}/src/)
  # Never built: it gives the linters the file's flags, and the command below its folders.
  set(flags smemkit_fuzzer_${name}_flags)
  add_library(${flags} OBJECT EXCLUDE_FROM_ALL ${name}_fuzzer.cpp)
  target_include_directories(${flags} PRIVATE ${PROJECT_SOURCE_DIR}/include
    ${PROJECT_SOURCE_DIR}/src ${SMEMKIT_ZSTD_INCLUDE_DIR} ${SMEMKIT_LZ4_INCLUDE_DIR})
  target_link_libraries(${flags} PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
  add_custom_command(OUTPUT ${name}_fuzzer
    COMMAND ${SMEMKIT_FUZZ_COMPILER} -std=c++20 -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS
            -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
            "-I$<JOIN:$<TARGET_PROPERTY:${flags},INCLUDE_DIRECTORIES>,;-I>" ${arg_SOURCES}
            ${CMAKE_CURRENT_SOURCE_DIR}/${name}_fuzzer.cpp $<TARGET_LINKER_FILE:fmt::fmt>
            ${arg_LIBRARIES} -MD -MF ${name}_fuzzer.d -o ${CMAKE_CURRENT_BINARY_DIR}/${name}_fuzzer
    DEPFILE ${name}_fuzzer.d
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(smemkit_fuzzer_${name} DEPENDS ${name}_fuzzer)
  add_dependencies(smemkit_fuzzers smemkit_fuzzer_${name})
  add_test(NAME fuzz.${name} COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/fuzz.py
                                     ${name} --build ${PROJECT_BINARY_DIR})
endfunction()

if(SMEMKIT_BUILD_CHECKER)
  smemkit_fuzzer(ptx SOURCES
    check/ptx/body_parser.cpp check/ptx/declaration_parser.cpp check/ptx/inert.cpp
    check/diag/abridged_name.cpp check/diag/deep_stack.cpp check/diag/system_headers.cpp
    check/ptx/lexer.cpp
    check/ptx/line_table.cpp check/ptx/module_parser.cpp check/ptx/names.cpp check/ptx/type.cpp
    LIBRARIES ${SMEMKIT_IBERTY_LIBRARY})
  smemkit_fuzzer(fatbin SOURCES check/device/fatbin.cpp check/diag/architecture.cpp
    LIBRARIES ${SMEMKIT_ZSTD_LIBRARY} ${SMEMKIT_LZ4_LIBRARY})
  smemkit_fuzzer(suppressions SOURCES
    check/diag/abridged_name.cpp check/diag/finding.cpp check/diag/system_headers.cpp
    check/report/suppressions.cpp check/report/terminal_text.cpp
    LIBRARIES ${SMEMKIT_UTF8PROC_LIBRARY})
endif()
if(SMEMKIT_BUILD_LIBRARY)
  smemkit_fuzzer(npy SOURCES
    backend/dtype.cpp backend/shape.cpp backend/view.cpp
    io/convert.cpp io/npy_header.cpp io/npy_reader.cpp io/pages.cpp support/file.cpp
    support/npy_format.cpp)
endif()
