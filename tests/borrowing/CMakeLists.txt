ingot_add_suite(borrowing)
