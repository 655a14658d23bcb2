ingot_add_suite(metal)
add_dependencies(test_metal ingot_tool)

# The tests write their own AIR as text, and assemble and hash it with LLVM.
llvm_config(assembler_archives --link-static --libfiles asmparser bitwriter irreader)
target_link_libraries(test_metal PRIVATE ingot_llvm_headers ${assembler_archives} ${INGOT_ZLIB}
  ${INGOT_ZSTD})
target_link_options(test_metal PRIVATE LINKER:--gc-sections)
