ingot_add_suite(exchange)

# The files travel with the program.
file(COPY fixtures/ DESTINATION ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/fixture_npy)

find_path(INGOT_DLPACK_INCLUDE dlpack/dlpack.h REQUIRED)
target_include_directories(test_exchange SYSTEM PRIVATE ${INGOT_DLPACK_INCLUDE})
