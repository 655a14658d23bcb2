ingot_add_benchmark(loops LIBRARIES ${CMAKE_DL_LIBS})

# GCC's build of the OpenMP loops is a module beside the program. If it were linked in, it would run
# on LLVM's runtime, which defines libgomp's symbols too.
find_program(INGOT_GCC g++)
if(INGOT_GCC)
  set(module ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/bench_loops_gcc.so)
  add_custom_command(OUTPUT ${module}
    COMMAND ${INGOT_GCC} -std=c++20 -O3 -march=${INGOT_MARCH} -fopenmp -fno-math-errno -fPIC -shared
      -I${PROJECT_SOURCE_DIR}/bench ${CMAKE_CURRENT_SOURCE_DIR}/openmp.cpp -o ${module}
    DEPENDS openmp.cpp bodies.hpp peers.hpp)
  target_sources(bench_loops PRIVATE ${module})
  target_compile_definitions(bench_loops PRIVATE INGOT_BENCH_GCC)
endif()
