ingot_add_suite(apple)
