ingot_add_suite(numerics)

find_path(INGOT_BOOST_HEADERS boost/math/special_functions/gamma.hpp)
if(INGOT_BOOST_HEADERS)
  target_include_directories(test_numerics SYSTEM PRIVATE ${INGOT_BOOST_HEADERS})
else()
  message(STATUS "Boost.Math was not found, so its tests are left out. Run: scripts/setup test")
  set_source_files_properties(boost_math.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
