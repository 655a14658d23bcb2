# Everything in libingot that includes LLVM's headers: this folder and each target's codegen.
file(GLOB compiler_sources CONFIGURE_DEPENDS *.cpp analysis/*.cpp passes/*.cpp
  ../targets/*/codegen/*.cpp)
add_library(ingot_compiler OBJECT ${compiler_sources})
target_link_libraries(ingot_compiler PRIVATE ingot_llvm_headers)
# These files only steer LLVM, which is already optimised.
target_compile_options(ingot_compiler PRIVATE -O1)
