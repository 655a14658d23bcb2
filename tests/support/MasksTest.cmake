include_guard()

# Runs the program `target` as the test <name>.masks, vectorised as it would be for AVX-512. That
# code differs so much that a machine without AVX-512 would otherwise leave it untested.
function(ingot_add_masks_test name target)
  add_test(NAME ${name}.masks COMMAND ${target} ${ARGN})
  set_tests_properties(${name}.masks PROPERTIES TIMEOUT 600 ENVIRONMENT
    "INGOT_DEVICE=cpu;INGOT_CPU_MASKS=on;INGOT_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache")
endfunction()
