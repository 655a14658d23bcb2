# Each file is a program, example_mpi_<name>, which tests/mpi runs on several numbers of ranks.
if(NOT MPI_FOUND)
  return()
endif()
foreach(name heat monte_carlo)
  add_executable(example_mpi_${name} ${name}.cpp)
  target_link_libraries(example_mpi_${name} PRIVATE ingot::ingot MPI::MPI_C)
  # With no multiply and add fused, a cell rounds alike whichever variant of a kernel computes it.
  target_compile_options(example_mpi_${name} PRIVATE -ffp-contract=off)
endforeach()
