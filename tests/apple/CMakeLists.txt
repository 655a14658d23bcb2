ingot_add_suite(apple)

# Runs `target` as <name>.metal.<device>, with every launch exported for that version of Metal and
# read back. The test fails if the export refuses a kernel.
function(add_round_trip name version target)
  foreach(device cpu cuda)
    set(test ${name}.metal.${device})
    add_test(NAME ${test} COMMAND ${PROJECT_SOURCE_DIR}/tests/support/run-on ${device}
      ${PROJECT_BINARY_DIR}/runs/${test} $<TARGET_FILE:${target}> ${ARGN})
    set_tests_properties(${test} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
      ENVIRONMENT "INGOT_VIA_METAL=${version};INGOT_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache"
      FAIL_REGULAR_EXPRESSION "does not run via Metal")
  endforeach()
endfunction()

# Each kernel costs a run of Clang, so the large suites send a share of theirs. The versions differ
# to cover both forms of ordered atomics.
add_round_trip(apple 4.1 test_apple --gtest_filter=RoundTrip.*)
add_round_trip(atomics 3.2 test_cooperative
  --gtest_filter=Atomics/0.*:Atomics/5.*:Atomics/8.*:Litmus.MessagePassing*:Barrier.TakesEvery*)
add_round_trip(simd 4.1 test_cooperative
  --gtest_filter=Convergence.*:Shuffle.*Exchange*:Vote.*:Reduce.FloatSums*:Spin.Waiters*:Spin.Locks*)
add_round_trip(matrices 4.0 test_matrices
  --gtest_filter=SimdgroupMatrix.*:Matmul2D.RunsOnOneSimdgroup)
add_round_trip(random 4.1 test_random --gtest_filter=Splits.*:-*Double*)
add_round_trip(fuzz 4.1 test_fuzz --gtest_filter=*/?:*/1?)
add_round_trip(example.histogram 3.1 example_histogram)
add_round_trip(example.mandelbrot 3.0 example_mandelbrot)
add_round_trip(example.tile_softmax 4.0 example_tile_softmax)
