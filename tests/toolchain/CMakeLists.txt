# The tests that need the compilers, CMake or the installed product. They run on the CPU alone.
find_program(INGOT_GCC NAMES g++)
find_program(INGOT_OTHER_CLANG NAMES clang++-21 clang++-20 clang++-19 clang++-18 clang++-17
  clang++-16 clang++-15 clang++-14)
find_program(INGOT_CCACHE ccache)
find_program(INGOT_CLANGD clangd PATHS ${llvm_tools} NO_DEFAULT_PATH)

add_executable(test_toolchain compilers_test.cpp installed_test.cpp)
target_link_libraries(test_toolchain PRIVATE ingot_test_main)
target_compile_definitions(test_toolchain PRIVATE
  SOURCE_DIR="${PROJECT_SOURCE_DIR}" BUILD_DIR="${PROJECT_BINARY_DIR}" CMAKE="${CMAKE_COMMAND}"
  CLANG="${CMAKE_CXX_COMPILER}" GCC="${INGOT_GCC}" OTHER_CLANG="${INGOT_OTHER_CLANG}"
  LLVM_TOOLS="${llvm_tools}" LIB_DIR="${CMAKE_INSTALL_LIBDIR}" GENERATOR="${CMAKE_GENERATOR}"
  VERSION="${PROJECT_VERSION}" CCACHE="${INGOT_CCACHE}"
  CLANGD="${INGOT_CLANGD}" MPI_HEADERS="${MPI_C_HEADER_DIR}")

add_library(fixture_clang_21 MODULE clang_21.cpp)
add_dependencies(test_toolchain fixture_clang_21 ingot_tool)

foreach(group Headers Compilers Library Installed Tool)
  string(TOLOWER ${group} name)
  add_test(NAME toolchain.${name} COMMAND test_toolchain --gtest_filter=${group}.*)
  set_tests_properties(toolchain.${name} PROPERTIES TIMEOUT 600
    ENVIRONMENT "INGOT_DEVICE=cpu;INGOT_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache")
endforeach()
