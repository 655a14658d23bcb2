ingot_add_benchmark(heap)
