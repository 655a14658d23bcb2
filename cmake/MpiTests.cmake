# Programs that need MPI are built only where there is one. They use its C interface alone.
find_package(MPI QUIET COMPONENTS C)

if(MPI_FOUND)
  set(launcher ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/fixture_mpirun)
  configure_file(tests/support/mpirun.in ${launcher} @ONLY)
  add_executable(fixture_mpirun IMPORTED)
  set_target_properties(fixture_mpirun PROPERTIES IMPORTED_LOCATION ${launcher})
endif()
