# What depends on how a program is built, linked, loaded and ended. Everything is built here, so
# the suite needs no compiler to run; tests/toolchain has the tests that do.
ingot_add_suite(integration)
add_compile_options(-O0 -UNDEBUG)

# The suite runs or loads `target`, which it finds beside itself.
function(add_fixture kind target)
  if(kind STREQUAL PROGRAM)
    add_executable(${target} ${ARGN})
  else()
    add_library(${target} ${kind} ${ARGN})
  endif()
  target_link_libraries(${target} PRIVATE ingot::ingot)
  add_dependencies(test_integration ${target})
endfunction()

add_fixture(STATIC fixture_static libraries/static_inner.cpp libraries/static_outer.cpp)
add_fixture(SHARED fixture_shared libraries/shared.cpp libraries/shared_hidden.cpp)
add_library(fixture_without_plugin STATIC libraries/without_plugin.cpp)
target_link_libraries(test_integration PRIVATE
  fixture_static fixture_shared fixture_without_plugin ${CMAKE_DL_LIBS})

# Two editions of one source.
add_library(fixture_cached_main OBJECT programs/cached.cpp)
target_link_libraries(fixture_cached_main PRIVATE ingot::ingot)
foreach(edition 1 2)
  add_fixture(MODULE fixture_module_${edition} libraries/module.cpp)
  add_fixture(PROGRAM fixture_cached_${edition}
    programs/cached_callee.cpp $<TARGET_OBJECTS:fixture_cached_main>)
  foreach(target fixture_module_${edition} fixture_cached_${edition})
    target_compile_definitions(${target} PRIVATE EDITION=${edition})
  endforeach()
endforeach()

add_fixture(PROGRAM fixture_sizes programs/sizes.cpp)
add_fixture(PROGRAM fixture_lifetime programs/lifetime.cpp programs/callee.cpp)

add_fixture(PROGRAM fixture_own_llvm programs/own_llvm.cpp)
target_link_libraries(fixture_own_llvm PRIVATE ingot_llvm_headers ingot_llvm_static)
set_target_properties(fixture_own_llvm PROPERTIES ENABLE_EXPORTS ON)

add_executable(fixture_module_host programs/module_host.cpp)
target_link_libraries(fixture_module_host PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(test_integration fixture_module_host ingot_tool stand_in_driver)

function(add_flag_set name)
  add_fixture(PROGRAM fixture_flags_${name} programs/flags.cpp programs/callee.cpp)
  target_compile_options(fixture_flags_${name} PRIVATE ${ARGN})
  target_link_options(fixture_flags_${name} PRIVATE ${ARGN})
  # clang-tidy would check the source once for each entry in the compilation database.
  if(NOT name STREQUAL assertions)
    set_target_properties(fixture_flags_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
endfunction()

add_flag_set(assertions -O0 -D_GLIBCXX_ASSERTIONS)
add_flag_set(optimized -O3)
add_flag_set(debug -O0 -g)
add_flag_set(fast_math -O2 -ffast-math)
add_flag_set(no_errno -O2 -fno-math-errno -g)
add_flag_set(hardened -O2 -fstack-protector-all -fstack-clash-protection -fcf-protection
  -D_FORTIFY_SOURCE=3 -ftrivial-auto-var-init=pattern)
add_flag_set(ubsan -fsanitize=undefined)
add_flag_set(asan -fsanitize=address)
add_flag_set(gcov --coverage)
add_flag_set(profile -fprofile-instr-generate -fcoverage-mapping)
add_flag_set(march -O2 -march=${INGOT_MARCH})
add_flag_set(full_lto -O2 -flto=full)
add_flag_set(thin_lto -O2 -flto=thin)
