# A user's project, built against an installed Ingot.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

find_package(ingot 0.1 REQUIRED)

add_library(squares squares.cpp)
target_link_libraries(squares PUBLIC ingot::ingot)

add_executable(app main.cpp)
target_link_libraries(app PRIVATE squares)
