ingot_add_suite(exchange)

# The files travel with the program.
file(COPY fixtures/ DESTINATION ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/fixture_npy)

find_path(INGOT_DLPACK_INCLUDE dlpack/dlpack.h REQUIRED)
target_include_directories(test_exchange SYSTEM PRIVATE ${INGOT_DLPACK_INCLUDE})

# PyTorch loads this library. The test is skipped where python3 has no PyTorch.
add_library(exchange_bridge MODULE pytorch/bridge.cpp)
target_include_directories(exchange_bridge SYSTEM PRIVATE ${INGOT_DLPACK_INCLUDE})
target_link_libraries(exchange_bridge PRIVATE ingot::ingot)
find_program(INGOT_PYTHON python3)
if(INGOT_PYTHON)
  set(script ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/fixture_pytorch)
  configure_file(pytorch/check.py ${script} COPYONLY)
  foreach(device cpu cuda)
    add_test(NAME exchange.pytorch.${device} COMMAND ${PROJECT_SOURCE_DIR}/tests/support/run-on
      ${device} ${PROJECT_BINARY_DIR}/runs/exchange.pytorch.${device}
      ${script} $<TARGET_FILE:exchange_bridge>)
    set_tests_properties(exchange.pytorch.${device} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endif()
