# Finds the LLVM that belongs to the compiler. Defines the targets ingot_llvm_headers and
# ingot_llvm_static, and the folder llvm_tools.
#
# scripts/setup runs this file as a script, with only CMAKE_CXX_COMPILER set, to learn whether that
# LLVM is installed.
if(NOT CMAKE_SCRIPT_MODE_FILE AND
    NOT "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}" MATCHES "^Clang 22\\.")
  message(FATAL_ERROR "Ingot is built with Clang 22, not ${CMAKE_CXX_COMPILER_ID} "
    "${CMAKE_CXX_COMPILER_VERSION}. Install it, as scripts/setup does, and configure an empty "
    "build folder with -DCMAKE_CXX_COMPILER=clang++-22.")
endif()

file(REAL_PATH ${CMAKE_CXX_COMPILER} clang_path)
cmake_path(GET clang_path PARENT_PATH clang_folder)
# The compiler may be a link to ccache, which lies beside some other LLVM.
function(is_llvm_22 result program)
  execute_process(COMMAND ${program} --version OUTPUT_VARIABLE version ERROR_QUIET)
  if(NOT version MATCHES "^22\\.")
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(INGOT_LLVM_CONFIG NAMES llvm-config llvm-config-22 NAMES_PER_DIR
  HINTS ${clang_folder} VALIDATOR is_llvm_22)
if(NOT INGOT_LLVM_CONFIG)
  message(FATAL_ERROR "Ingot needs LLVM 22's headers and libraries (Debian: llvm-22-dev). Install "
    "them, as scripts/setup does, or give the path of their llvm-config in -DINGOT_LLVM_CONFIG.")
endif()

function(llvm_config result)
  execute_process(COMMAND ${INGOT_LLVM_CONFIG} ${ARGN} OUTPUT_VARIABLE text
    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(text UNIX_COMMAND "${text}")
  set(${result} ${text} PARENT_SCOPE)
endfunction()

llvm_config(llvm_tools --bindir)
llvm_config(llvm_include --includedir)
llvm_config(llvm_archives --link-static --libfiles
  executionengine passes x86codegen nvptx linker bitwriter)
if(NOT EXISTS ${llvm_include}/clang/AST/ASTContext.h)
  message(FATAL_ERROR "Ingot's plugin needs Clang 22's headers (Debian: libclang-22-dev). Install "
    "them, as scripts/setup does.")
endif()
if(CMAKE_SCRIPT_MODE_FILE)
  return()
endif()

add_library(ingot_llvm_headers INTERFACE)
target_include_directories(ingot_llvm_headers SYSTEM INTERFACE ${llvm_include})
# A parent project's sanitizers would change LLVM's inline allocators, but not its libraries.
target_compile_options(ingot_llvm_headers INTERFACE -fno-sanitize=all)

find_library(INGOT_ZLIB NAMES libz.a z REQUIRED)
find_library(INGOT_ZSTD NAMES libzstd.a zstd REQUIRED)
add_library(ingot_llvm_static INTERFACE)
target_link_libraries(ingot_llvm_static INTERFACE ${llvm_archives} ${INGOT_ZLIB} ${INGOT_ZSTD})
