ingot_add_suite(expressions)

# Clang checks that each misuse gives the one error that its comment names.
add_test(NAME expressions.misuse COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only
  -I${PROJECT_SOURCE_DIR}/include -Xclang -verify -Xclang -verify-ignore-unexpected=note
  ${CMAKE_CURRENT_SOURCE_DIR}/misuse/misuse.cpp)
