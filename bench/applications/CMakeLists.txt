ingot_add_benchmark(applications CUDA_LIBRARIES CUDA::cusparse CUDA::cublas)
set(scene ${PROJECT_SOURCE_DIR}/examples/path_tracer/scene)
target_sources(bench_applications PRIVATE ${scene}/still_life.cpp ${scene}/trace.cpp)
target_include_directories(bench_applications PRIVATE ${PROJECT_SOURCE_DIR}/examples)
# nvcc fuses multiplies and adds wherever it can, so Ingot and OpenMP may too.
target_compile_options(bench_applications PRIVATE
  $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=fast>
  "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;--expt-relaxed-constexpr>")

# nvcc gets a copy of the scene library with __device__ before each function, in a namespace of its
# own. A function is whatever starts a line and has a parenthesis after its name.
foreach(name vector.hpp scene.hpp trace.cpp)
  file(READ ${scene}/${name} text)
  string(REGEX REPLACE "\n([A-Za-z][A-Za-z0-9_:<> ]* (operator.|[a-z_]+)\\()" "\n__device__ \\1"
    text "${text}")
  string(REPLACE "namespace scene" "namespace annotated" text "${text}")
  file(CONFIGURE OUTPUT annotated/${name} CONTENT "${text}" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scene}/${name})
endforeach()
target_include_directories(bench_applications PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
