ingot_add_suite(matrices)
ingot_add_misuse_test(matrices)

# A new GPU runs the code of older ones too: sm_80's tensor cores, and the plain code of sm_75.
foreach(generation 75 80)
  add_test(NAME matrices.sm_${generation} COMMAND ${PROJECT_SOURCE_DIR}/tests/support/run-on cuda
    ${PROJECT_BINARY_DIR}/runs/matrices.sm_${generation} $<TARGET_FILE:test_matrices>)
  set_tests_properties(matrices.sm_${generation} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 ENVIRONMENT
    "INGOT_GPU_GENERATION=${generation};INGOT_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache")
endforeach()
