ingot_layer(compiler USES abi LLVM .)
target_precompile_headers(ingot_compiler_llvm PRIVATE <llvm/IR/IRBuilder.h> <llvm/IR/InstIterator.h>
  <llvm/IR/IntrinsicInst.h> <llvm/IR/Module.h> <llvm/IR/ValueHandle.h>)
file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
# Analysis must still see the calls of these primitives, so they are a library of their own.
file(GLOB primitives support/launch.cpp support/heap.cpp)
list(REMOVE_ITEM support ${primitives})
# A kernel links functions by name, and finds no alias.
set_source_files_properties(support/sequences.cpp PROPERTIES
  COMPILE_OPTIONS "-Xclang;-mno-constructor-aliases")
ingot_bitcode(compiler embedded.cpp ${support})
add_library(ingot_primitives_headers ALIAS ingot_compiler_headers)
ingot_bitcode(primitives embedded_primitives.cpp ${primitives})
# Apart, so that a kernel without long double need not even list its functions.
file(GLOB long_double CONFIGURE_DEPENDS support/long_double/*.cpp)
add_library(ingot_long_double_headers ALIAS ingot_compiler_headers)
ingot_bitcode(long_double passes/soften_long_double.cpp ${long_double})
