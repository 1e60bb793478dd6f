add_custom_target(smemkit_twins)
foreach(kind bank_conflict barrier_divergence deadlock invalid_instruction
             invalid_launch invalid_warp_mask misaligned
             out_of_bounds race trap uncoalesced uninitialized)
  smemkit_check_program(smemkit_twin_${kind} ${kind}.cu)
  add_dependencies(smemkit_twins smemkit_twin_${kind})
endforeach()
add_subdirectory(hopper)
add_subdirectory(ordering)

smemkit_check_pytest(twins test_twins.py)
