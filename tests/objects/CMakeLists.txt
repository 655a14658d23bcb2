ingot_add_suite(objects)
# A cast to a final class compares virtual tables only in an optimised build.
set_source_files_properties(casts.cpp PROPERTIES COMPILE_OPTIONS -O1)

find_path(INGOT_EIGEN_HEADERS Eigen/Core PATH_SUFFIXES eigen3)
if(INGOT_EIGEN_HEADERS)
  target_include_directories(test_objects SYSTEM PRIVATE ${INGOT_EIGEN_HEADERS})
  set_source_files_properties(eigen.cpp PROPERTIES COMPILE_DEFINITIONS EIGEN_NO_DEBUG)
endif()
