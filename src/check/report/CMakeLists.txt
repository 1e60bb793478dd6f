find_package(nlohmann_json REQUIRED)

add_library(smemkit_check_report STATIC
  diagnostic.cpp
  json.cpp
  kernel_summary.cpp
  report.cpp
  source_files.cpp
  terminal_text.cpp
  text.cpp
  trace_steps.cpp
  trace_story.cpp)
target_link_libraries(smemkit_check_report
  PUBLIC smemkit_check_diag
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
