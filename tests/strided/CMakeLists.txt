ingot_add_suite(strided)
