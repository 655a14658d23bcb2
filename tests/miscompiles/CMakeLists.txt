# Kernels that LLVM, or a pass of ours, is known to get wrong when a safeguard is missing.
include(../support/MasksTest.cmake)
ingot_add_suite(miscompiles)
ingot_add_masks_test(miscompiles test_miscompiles)
ingot_add_resumable_test(miscompiles test_miscompiles)
