ingot_add_suite(arrays)
