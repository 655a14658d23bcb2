ingot_add_benchmark(reduce)
