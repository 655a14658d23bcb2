# Programs that need MPI are built only where there is Open MPI, whose launcher the tests set up.
find_package(MPI QUIET COMPONENTS C)

if(MPI_FOUND)
  execute_process(COMMAND ${MPIEXEC_EXECUTABLE} --version OUTPUT_VARIABLE mpi_version ERROR_QUIET)
  if(NOT mpi_version MATCHES "Open ?(MPI|RTE)")
    set(MPI_FOUND OFF)
  endif()
endif()

if(MPI_FOUND)
  set(launcher ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/fixture_mpirun)
  configure_file(tests/support/mpirun.in ${launcher} @ONLY)
  add_executable(fixture_mpirun IMPORTED)
  set_target_properties(fixture_mpirun PROPERTIES IMPORTED_LOCATION ${launcher})
endif()
