# The runtime and array tests, on the CPU and on the device of tests/fake/, against an instrumented
# copy of the runtime. The compiler's objects and the library's kernels are those of the ordinary
# build. fake_device.cpp tests what only that device allows.
set(INGOT_SANITIZERS "" CACHE STRING "Test the runtime under each of these: thread;address")

get_property(plain_layers GLOBAL PROPERTY INGOT_PLAIN_LAYERS)
get_property(shared_objects GLOBAL PROPERTY INGOT_LLVM_LAYERS)
list(TRANSFORM shared_objects REPLACE ".+" "$<FILTER:$<TARGET_OBJECTS:\\0>,EXCLUDE,cmake_pch>")
foreach(layer IN LISTS plain_layers)
  get_target_property(sources ${layer} SOURCES)
  list(APPEND runtime_sources ${sources})
  list(APPEND shared_objects "$<FILTER:$<TARGET_OBJECTS:${layer}>,INCLUDE,_kernels>")
endforeach()
list(FILTER runtime_sources EXCLUDE REGEX "_kernels\\.cpp$")
set_property(SOURCE ${PROJECT_SOURCE_DIR}/src/targets/registry.cpp
  PROPERTY COMPILE_DEFINITIONS device_kinds=real_device_kinds)
get_target_property(fake_sources ingot_fake SOURCES)
file(GLOB test_sources CONFIGURE_DEPENDS ../arrays/*.cpp ../borrowing/*.cpp ../runtime/*.cpp
  ../support/main.cpp)
list(FILTER test_sources EXCLUDE REGEX "/process\\.cpp$")
list(APPEND test_sources fake_device.cpp)
# For the linter, which does not see the programs below.
add_library(fake_device_tests OBJECT EXCLUDE_FROM_ALL fake_device.cpp)
target_link_libraries(fake_device_tests PRIVATE ingot_test_main)

function(add_sanitized_program name library)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ..)
  target_compile_options(${name} PRIVATE -UNDEBUG ${INGOT_KERNEL_FLAGS})
  target_link_libraries(${name} PRIVATE ${library} GTest::gtest GTest::gmock)
  # Linting each file once is enough.
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

foreach(sanitizer IN LISTS INGOT_SANITIZERS)
  set(library ingot_${sanitizer})
  add_library(${library} SHARED ${runtime_sources} ${fake_sources})
  target_include_directories(${library} PUBLIC ${PROJECT_SOURCE_DIR}/include
    PRIVATE ${PROJECT_SOURCE_DIR}/src ..)
  target_compile_definitions(${library} PRIVATE
    $<TARGET_PROPERTY:ingot_runtime,COMPILE_DEFINITIONS>)
  target_compile_options(${library} PUBLIC -fsanitize=${sanitizer} -O0 -gline-tables-only
    PRIVATE -fvisibility=hidden)
  target_link_options(${library} PUBLIC -fsanitize=${sanitizer}
    PRIVATE $<TARGET_PROPERTY:ingot,LINK_OPTIONS>)
  # As libraries these come last, so an inline function that both have is the instrumented one.
  target_link_libraries(${library} PRIVATE ${shared_objects} ingot_llvm_static)
  add_dependencies(${library} ingot)
  set_target_properties(${library} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

  set(program sanitized_${sanitizer})
  add_sanitized_program(${program} ${library} ${test_sources})
  set(left_out *Gibibytes:*GridLimit)
  if(sanitizer STREQUAL thread)
    # A launch copies all of a vector, and ignores the part that another thread writes meanwhile.
    string(APPEND left_out :*ThreadsOfTheHostMayShareAVector)
  endif()
  foreach(device cpu fake)
    add_test(NAME ${sanitizer}.${device} COMMAND ${program} --gtest_filter=-${left_out})
    set_tests_properties(${sanitizer}.${device} PROPERTIES TIMEOUT 600 ENVIRONMENT
      "INGOT_DEVICE=${device};INGOT_CPU_THREADS=4;INGOT_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache")
  endforeach()
endforeach()

# Adopted streams and captures, on the stand-in driver.
if(thread IN_LIST INGOT_SANITIZERS)
  file(GLOB cuda_sources CONFIGURE_DEPENDS ../cuda/*.cpp ../support/main.cpp)
  list(FILTER cuda_sources EXCLUDE REGEX "/processes\\.cpp$")
  add_sanitized_program(sanitized_cuda ingot_thread ${cuda_sources})
  target_include_directories(sanitized_cuda SYSTEM PRIVATE ${INGOT_DLPACK_INCLUDE})
  add_dependencies(sanitized_cuda stand_in_driver)
  ingot_add_stand_in_test(thread.stand_in 90 sanitized_cuda)
endif()
