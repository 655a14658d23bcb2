ingot_add_suite(libraries)
