add_library(smemkit_check_diag STATIC
  abridged_name.cpp
  architecture.cpp
  bank_model.cpp
  deep_stack.cpp
  finding.cpp
  findings_reader.cpp
  findings_writer.cpp
  foreign_runtime.cpp
  interruption.cpp
  kernel_filter.cpp
  libraries.cpp
  settings.cpp
  system_headers.cpp)
target_include_directories(smemkit_check_diag PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(smemkit_check_diag PRIVATE Threads::Threads)
# Little time is spent here, so more would only slow the build.
target_compile_options(smemkit_check_diag PRIVATE -O1)
smemkit_compile_together(smemkit_check_diag "cpp$")
