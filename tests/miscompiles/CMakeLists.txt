# Kernels that LLVM, or a pass of ours, is known to get wrong when a safeguard is missing.
include(../support/StrategyTests.cmake)
ingot_add_suite(miscompiles)
ingot_add_strategy_tests(miscompiles test_miscompiles)
