find_package(GTest REQUIRED)

# Each folder is one program, run once per device.
add_library(ingot_test_main OBJECT support/main.cpp)
target_include_directories(ingot_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(ingot_test_main PUBLIC ingot::ingot GTest::gtest GTest::gmock)
# The JIT optimises kernels itself, so host optimisation would only slow the build.
target_compile_options(ingot_test_main PUBLIC -O0 -UNDEBUG)
target_precompile_headers(ingot_test_main PRIVATE <gtest/gtest.h> <ingot/ingot.hpp>)

# The precompiled header does not fit a suite, or a file, that has flags or macros of its own.
function(share_precompiled_header target)
  get_target_property(own_options ${target} COMPILE_OPTIONS)
  get_target_property(common_options ingot_test_main COMPILE_OPTIONS)
  list(REMOVE_ITEM own_options ${common_options})
  if(own_options)
    return()
  endif()
  target_precompile_headers(${target} REUSE_FROM ingot_test_main)
  file(GLOB sources ${CMAKE_CURRENT_SOURCE_DIR}/*.cpp)
  foreach(source IN LISTS sources)
    get_source_file_property(options ${source} COMPILE_OPTIONS)
    get_source_file_property(macros ${source} COMPILE_DEFINITIONS)
    if(options OR macros)
      set_source_files_properties(${source} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()

function(ingot_add_suite name)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*.cpp)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE ingot_test_main)
  # Deferred to the end of the suite's own list, which may still add flags.
  cmake_language(EVAL CODE "cmake_language(DEFER CALL share_precompiled_header test_${name})")
  ingot_add_device_test(${name} test_${name})
endfunction()

# Clang checks that each misuse in the suite's misuse/misuse.cpp gives the one error that its comment
# names.
function(ingot_add_misuse_test name)
  add_test(NAME ${name}.misuse COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only
    -I${PROJECT_SOURCE_DIR}/include -Xclang -verify -Xclang -verify-ignore-unexpected=note
    ${CMAKE_CURRENT_SOURCE_DIR}/misuse/misuse.cpp)
endfunction()

ingot_add_folders()
