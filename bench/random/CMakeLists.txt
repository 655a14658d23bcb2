ingot_add_benchmark(random CUDA_LIBRARIES CUDA::curand)

# GCC builds the standard library's peers where it can. Under Clang, libstdc++ 12 takes two
# logarithms of constants for every uniform, which makes its normals several times slower.
find_program(INGOT_GCC g++)
if(INGOT_GCC)
  add_custom_command(OUTPUT standard.o
    COMMAND ${INGOT_GCC} -std=c++20 -O3 -march=${INGOT_MARCH} -fno-math-errno -fPIC
      -c ${CMAKE_CURRENT_SOURCE_DIR}/standard/standard.cpp -o standard.o
    DEPENDS standard/standard.cpp standard/standard.hpp)
  target_sources(bench_random PRIVATE standard.o)
else()
  target_sources(bench_random PRIVATE standard/standard.cpp)
endif()
