# The front end for Metal source.

# Joins files of stdlib/ into one string literal, for embedded.cpp.
function(embed_as_literal name)
  list(TRANSFORM ARGN REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/stdlib/\\0.hpp")
  add_custom_command(OUTPUT ${name} COMMAND ${CMAKE_COMMAND} -E cat open ${ARGN} close > ${name}
    DEPENDS ${ARGN})
endfunction()
file(CONFIGURE OUTPUT open CONTENT "R\"metal(")
file(CONFIGURE OUTPUT close CONTENT ")metal\"")
embed_as_literal(macros.inc macros)
# Each part may use those before it.
embed_as_literal(library.inc scalars traits vectors lift integer math pack matrices atomics
  simdgroup simdgroup_matrix internals graphics describe)

file(GLOB sources CONFIGURE_DEPENDS *.cpp ir/*.cpp)
add_library(ingot_metal_source OBJECT ${sources} macros.inc library.inc)
target_link_libraries(ingot_metal_source PRIVATE ingot_llvm_headers)
target_include_directories(ingot_metal_source PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# Clang takes most of the time.
target_compile_options(ingot_metal_source PRIVATE -O1 -Wno-overlength-strings)
set_property(SOURCE clang.cpp PROPERTY COMPILE_DEFINITIONS INGOT_CLANG="${CMAKE_CXX_COMPILER}")
