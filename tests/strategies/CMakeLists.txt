# Loops of the shapes between which the CPU's cost model chooses.
include(../support/StrategyTests.cmake)
ingot_add_suite(strategies)
ingot_add_strategy_tests(strategies test_strategies)
ingot_add_strategy_test(strategies.wide test_strategies "INGOT_CPU_MASKS=off;INGOT_CPU_LANES=32")
