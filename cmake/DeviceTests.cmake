find_program(INGOT_PTXAS ptxas PATHS /usr/local/cuda/bin)

# Runs the program `target` as the tests <name>.cpu and <name>.cuda, which is skipped without a GPU.
# Where there is a ptxas, the CPU run also writes its kernels' PTX and <name>.ptx assembles that.
function(ingot_add_device_test name target)
  set(support ${PROJECT_SOURCE_DIR}/tests/support)
  set(folder ${PROJECT_BINARY_DIR}/runs/${name})
  foreach(device cpu cuda)
    add_test(NAME ${name}.${device} COMMAND
      ${support}/run-on ${device} ${folder}.${device} $<TARGET_FILE:${target}> ${ARGN})
    set_tests_properties(${name}.${device} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
      ENVIRONMENT "INGOT_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache")
  endforeach()

  if(INGOT_PTXAS)
    set_property(TEST ${name}.cpu APPEND PROPERTY ENVIRONMENT
      INGOT_DUMP=${folder}.cpu/dump INGOT_DUMP_TARGET=sm_90 INGOT_DUMP_STAGES=off)
    set_tests_properties(${name}.cpu PROPERTIES FIXTURES_SETUP ${name}.dump)
    add_test(NAME ${name}.ptx COMMAND
      ${support}/assemble-ptx ${INGOT_PTXAS} sm_90 ${folder}.cpu/dump --opt-level 0)
    set_tests_properties(${name}.ptx PROPERTIES FIXTURES_REQUIRED ${name}.dump SKIP_RETURN_CODE 77)
  endif()
endfunction()

# Adds <name>.spills to the device test `name`. It fails if ptxas runs out of registers for a kernel.
function(ingot_add_spill_test name)
  if(INGOT_PTXAS)
    add_test(NAME ${name}.spills COMMAND ${PROJECT_SOURCE_DIR}/tests/support/assemble-ptx ${INGOT_PTXAS}
      sm_90 ${PROJECT_BINARY_DIR}/runs/${name}.cpu/dump --warn-on-spills --warning-as-error)
    set_tests_properties(${name}.spills PROPERTIES FIXTURES_REQUIRED ${name}.dump)
  endif()
endfunction()

# Runs the program `target` as the test <name>.resumable, with no kernel on the CPU's fast path.
function(ingot_add_resumable_test name target)
  add_test(NAME ${name}.resumable COMMAND ${target})
  set_tests_properties(${name}.resumable PROPERTIES TIMEOUT 600 ENVIRONMENT
    "INGOT_DEVICE=cpu;INGOT_CPU_PATH=resumable;INGOT_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache")
endfunction()

# Runs the program `target` as the test `name`, on the stand-in driver's GPUs: see
# tests/driver/stand_in/state.hpp. Its kernels are not real ones, so they have a cache of their own.
function(ingot_add_stand_in_test name gpus target)
  add_test(NAME ${name} COMMAND ${target} ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600
    ENVIRONMENT "STAND_IN_GPUS=${gpus};INGOT_DEVICE=cuda;INGOT_CACHE_DIR=${PROJECT_BINARY_DIR}/stand-in-cache"
    ENVIRONMENT_MODIFICATION
      "LD_LIBRARY_PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/stand_in")
endfunction()

# Runs the program `target` as the tests <name>.sm_75, .sm_80 and .sm_86, in which a newer GPU runs
# the code of that older one, fitted to its threadgroup memory.
function(ingot_add_older_gpu_tests name target)
  foreach(generation 75 80 86)
    add_test(NAME ${name}.sm_${generation} COMMAND ${PROJECT_SOURCE_DIR}/tests/support/run-on cuda
      ${PROJECT_BINARY_DIR}/runs/${name}.sm_${generation} $<TARGET_FILE:${target}> ${ARGN})
    set_tests_properties(${name}.sm_${generation} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 ENVIRONMENT
      "INGOT_GPU_GENERATION=${generation};INGOT_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel-cache")
  endforeach()
endfunction()
