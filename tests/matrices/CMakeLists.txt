ingot_add_suite(matrices)
