add_library(smemkit_check_sim STATIC
  barrier_divergence.cpp
  barriers.cpp
  block.cpp
  breach.cpp
  bulk_transfer.cpp
  decode/atomic_dependence.cpp
  decode/block_order.cpp
  decode/decoder.cpp
  decode/exclusive_sums.cpp
  decode/flow_graph.cpp
  decode/folded_registers.cpp
  decode/insertions.cpp
  decode/known_bits.cpp
  decode/local_arrays.cpp
  decode/neighbouring_accesses.cpp
  decode/polls.cpp
  decode/program_builder.cpp
  decode/register_allocation.cpp
  decode/round_counters.cpp
  decode/shared_tags.cpp
  decode/speculated_loads.cpp
  decode/symbols.cpp
  definedness.cpp
  device_runtime.cpp
  executor.cpp
  frame.cpp
  global_memory.cpp
  host_pages.cpp
  isa/atomic.cpp
  isa/bits.cpp
  isa/builtin_functions.cpp
  isa/bulk_copy.cpp
  isa/byte_matrices.cpp
  isa/cluster.cpp
  isa/comparison.cpp
  isa/control.cpp
  isa/conversion.cpp
  isa/float.cpp
  isa/float_arithmetic.cpp
  isa/float_format.cpp
  isa/instruction_set.cpp
  isa/integer.cpp
  isa/matrix.cpp
  isa/matrix_memory.cpp
  isa/matrix_product.cpp
  isa/matrix_selection.cpp
  isa/mbarrier.cpp
  isa/memory.cpp
  isa/move.cpp
  isa/operand_checks.cpp
  isa/packed_integer.cpp
  isa/product_registers.cpp
  isa/register_limit.cpp
  isa/remote_store.cpp
  isa/shared_address.cpp
  isa/special_registers.cpp
  isa/stack.cpp
  isa/tensor_map_edits.cpp
  isa/warp_wide.cpp
  isa/warpgroup.cpp
  journal.cpp
  load.cpp
  locator.cpp
  mbarrier.cpp
  module.cpp
  program.cpp
  row_file.cpp
  schedule.cpp
  shape.cpp
  shared_memory.cpp
  shared_place.cpp
  store.cpp
  tensor_map.cpp
  undefined_bits.cpp
  undefined_memory.cpp
  undefined_stores.cpp
  undefined_values.cpp
  warp.cpp
  warp_sync.cpp)
target_link_libraries(smemkit_check_sim PUBLIC smemkit_check_ptx)
# Results must equal the GPU's, so the compiler may not fuse a product into a sum. Nothing reads
# errno or the exception flags, and saying so lets it vectorise.
target_compile_options(smemkit_check_sim PRIVATE -ffp-contract=off -fno-math-errno -fno-trapping-math)
smemkit_compile_together(smemkit_check_sim "^decode/")
smemkit_compile_together(smemkit_check_sim "^[^/]*$")
smemkit_compile_together(smemkit_check_sim
  "^isa/(byte_matrices|matrix_selection|remote_store|stack|tensor_map_edits)")
# Each other instruction family is compiled alone. A compiler cache does better without these.
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  target_precompile_headers(smemkit_check_sim PRIVATE
    <algorithm> <any> <array> <atomic> <cmath> <deque> <functional> <map> <memory> <mutex>
    <optional> <set> <span> <string> <unordered_map> <vector>)
endif()
