include_guard()

# Runs the program `target` on the CPU as the test `name`, with these further `settings`.
function(ingot_add_strategy_test name target settings)
  add_test(NAME ${name} COMMAND ${target})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
    "INGOT_DEVICE=cpu;${settings};INGOT_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache")
endfunction()

# Runs the program `target` in the strategies that the cost model might not choose for it.
# <name>.masks is vectorised as for AVX-512, whose code differs so much that another machine would
# otherwise leave it untested.
function(ingot_add_strategy_tests name target)
  ingot_add_strategy_test(${name}.masks ${target} "INGOT_CPU_MASKS=on;INGOT_CPU_LANES=16")
  ingot_add_strategy_test(${name}.narrow ${target} "INGOT_CPU_MASKS=off;INGOT_CPU_LANES=4")
  ingot_add_resumable_test(${name} ${target})
endfunction()
