# The HTML report's template, with its style and scripts put in, as one string literal.
set(page_parts page.css dom.js banks.js tile.js source.js trace.js page.js)
list(TRANSFORM page_parts PREPEND html/)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS html/page.html ${page_parts})
set(style "")
set(script "")
foreach(part IN LISTS page_parts)
  file(READ ${part} text)
  if(part MATCHES "css$")
    string(APPEND style "${text}")
  else()
    string(APPEND script "${text}")
  endif()
endforeach()
file(READ html/page.html page)
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT page.inc CONTENT [[R"page(@page@)page"]] @ONLY)

add_library(smemkit_check_report STATIC
  authorship.cpp
  call_chain.cpp
  diagnostic.cpp
  gates.cpp
  grouping.cpp
  html/html.cpp
  html/pictures.cpp
  json.cpp
  kernel_summary.cpp
  library_code.cpp
  remarks.cpp
  report.cpp
  sarif.cpp
  short_text.cpp
  source_files.cpp
  suppressions.cpp
  terminal_text.cpp
  text.cpp
  trace_steps.cpp
  trace_story.cpp)
target_include_directories(smemkit_check_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(smemkit_check_report SYSTEM PRIVATE ${SMEMKIT_UTF8PROC_INCLUDE_DIR})
target_link_libraries(smemkit_check_report
  PUBLIC smemkit_check_advice
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json ${SMEMKIT_UTF8PROC_LIBRARY})
target_compile_definitions(smemkit_check_report PRIVATE SMEMKIT_VERSION="${PROJECT_VERSION}")
# The JSON library's templates are slow to optimise.
target_compile_options(smemkit_check_report PRIVATE -Og)
smemkit_compile_together(smemkit_check_report "cpp$")
