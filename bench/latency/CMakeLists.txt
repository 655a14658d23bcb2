ingot_add_benchmark(latency)
target_compile_definitions(bench_latency PRIVATE
  INGOT_COMPILER="${CMAKE_CXX_COMPILER}" INGOT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# A first launch needs a process of its own.
function(add_first_launch name)
  add_executable(first_launch_${name} programs/${name}.cpp)
  target_link_libraries(first_launch_${name} PRIVATE ${ARGN})
  add_dependencies(bench_latency first_launch_${name})
endfunction()

add_first_launch(ingot ingot::ingot)
if(CMAKE_CUDA_COMPILER)
  add_first_launch(nvrtc CUDA::cudart_static CUDA::nvrtc)
endif()
find_package(OpenCL QUIET)
if(OpenCL_FOUND)
  add_first_launch(pocl OpenCL::OpenCL)
  target_include_directories(first_launch_pocl PRIVATE ${PROJECT_SOURCE_DIR}/bench)
endif()

add_executable(language_model programs/language_model.cpp)
target_link_libraries(language_model PRIVATE ingot::ingot)
add_dependencies(bench_latency language_model)

# Never built: this lets clang-tidy find the file that the benchmark compiles.
add_library(ten_kernels OBJECT programs/ten_kernels.cpp)
target_link_libraries(ten_kernels PRIVATE ingot::ingot)
