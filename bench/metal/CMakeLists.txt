ingot_add_benchmark(metal)
