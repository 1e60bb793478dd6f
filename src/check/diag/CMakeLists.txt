add_library(smemkit_check_diag STATIC
  architecture.cpp
  bank_model.cpp
  finding.cpp
  findings_reader.cpp
  findings_writer.cpp
  foreign_runtime.cpp
  interruption.cpp
  kernel_filter.cpp
  settings.cpp
  system_headers.cpp)
target_include_directories(smemkit_check_diag PUBLIC ${PROJECT_SOURCE_DIR}/src)
smemkit_compile_together(smemkit_check_diag "cpp$")
