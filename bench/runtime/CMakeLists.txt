find_package(TBB REQUIRED)
ingot_add_benchmark(runtime LIBRARIES TBB::tbb)
