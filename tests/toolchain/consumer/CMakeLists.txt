# A user's project, built against an installed Ingot or one that it fetches.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)
include(CTest)

if(INGOT_URL)
  include(FetchContent)
  FetchContent_Declare(ingot GIT_REPOSITORY ${INGOT_URL} GIT_TAG ${INGOT_COMMIT})
  FetchContent_MakeAvailable(ingot)
else()
  find_package(ingot 0.1 REQUIRED)
endif()

add_library(squares squares.cpp)
target_link_libraries(squares PUBLIC ingot::ingot)

add_executable(app main.cpp)
target_link_libraries(app PRIVATE squares)

set_target_properties(app PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
install(TARGETS app)
if(NOT INGOT_URL)
  install(IMPORTED_RUNTIME_ARTIFACTS ingot::ingot DESTINATION lib)
endif()
