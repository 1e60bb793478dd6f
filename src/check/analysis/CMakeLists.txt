add_library(smemkit_check_analysis STATIC
  access_log.cpp
  analysis.cpp
  attempt.cpp
  bad_accesses.cpp
  bank_conflicts.cpp
  breach_wording.cpp
  breaches.cpp
  checked_launch.cpp
  coalescing.cpp
  cost_analysis.cpp
  cub_collectives.cpp
  halts.cpp
  host_site.cpp
  host_symbols.cpp
  launch_limits.cpp
  narrator.cpp
  padding.cpp
  python_stack.cpp
  race/async_copies.cpp
  race/async_races.cpp
  race/clock.cpp
  race/clock_keys.cpp
  race/dropped_reads.cpp
  race/engine_races.cpp
  race/excuses.cpp
  race/global_history.cpp
  race/global_watch.cpp
  race/hazard.cpp
  race/history.cpp
  race/locks.cpp
  race/ordering.cpp
  race/race_finding.cpp
  race/races.cpp
  race/releases.cpp
  race/shared_history.cpp
  race/tensor_map_fences.cpp
  race/volatile_locks.cpp
  skipped_work.cpp
  streams/offset_set.cpp
  streams/stream_finding.cpp
  streams/stream_races.cpp
  streams/touch_recorder.cpp
  streams/trail.cpp
  trace_recorder.cpp
  undefined_results.cpp
  undefined_uses.cpp
  warp_masks.cpp)
target_include_directories(smemkit_check_analysis SYSTEM PRIVATE ${SMEMKIT_DW_INCLUDE_DIR})
target_link_libraries(smemkit_check_analysis
  PUBLIC smemkit_check_sim Threads::Threads PRIVATE ${SMEMKIT_DW_LIBRARY})
smemkit_compile_together(smemkit_check_analysis "^race/")
smemkit_compile_together(smemkit_check_analysis "^streams/")
smemkit_compile_together(smemkit_check_analysis "cpp$")
