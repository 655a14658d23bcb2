ingot_add_suite(kernels)
