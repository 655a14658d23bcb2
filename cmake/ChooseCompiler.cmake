# Ingot is built by the Clang that its plugin is for: the one that scripts/setup took from
# conda-forge, if it did, or else the system's.
cmake_path(SET ingot_toolchain NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../.toolchain)
if(EXISTS ${ingot_toolchain}/bin/clang++)
  list(PREPEND CMAKE_PREFIX_PATH ${ingot_toolchain})
endif()

if(NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(CMAKE_CXX_COMPILER NAMES clang++-22 clang++ NAMES_PER_DIR)
endif()
if(NOT CMAKE_C_COMPILER AND NOT DEFINED ENV{CC})
  find_program(CMAKE_C_COMPILER NAMES clang-22 clang NAMES_PER_DIR)
endif()
