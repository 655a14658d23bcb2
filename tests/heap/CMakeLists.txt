ingot_add_suite(heap)
# So that a test fills the heap quickly.
set_property(TEST heap.cpu heap.cuda APPEND PROPERTY ENVIRONMENT INGOT_HEAP_SIZE=64M)
# libstdc++ 12's std::stable_sort calls a function that it has deprecated.
target_compile_options(test_heap PRIVATE -Wno-deprecated-declarations)
