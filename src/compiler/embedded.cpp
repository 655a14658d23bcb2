#include "compiler/embedded.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INGOT_EMBED(function, path)                                                   \
  asm(".pushsection .rodata\n.balign 16\ningot_begin_" #function ":\n.incbin \"" path \
      "\"\ningot_end_" #function ":\n.popsection");                                   \
  extern "C" [[gnu::visibility("hidden")]] const char ingot_begin_##function[];       \
  extern "C" [[gnu::visibility("hidden")]] const char ingot_end_##function[];         \
  std::string_view function() { return {ingot_begin_##function, ingot_end_##function}; }
// NOLINTEND(bugprone-macro-parentheses)

namespace ingot::compiler {

INGOT_EMBED(support_library, INGOT_BITCODE_SUPPORT)
INGOT_EMBED(cpu_builtins, INGOT_BITCODE_CPU)
INGOT_EMBED(cuda_builtins, INGOT_BITCODE_CUDA)
INGOT_EMBED(metal_builtins, INGOT_BITCODE_METAL)

#ifdef INGOT_LIBDEVICE_FILE
INGOT_EMBED(embedded_libdevice, INGOT_LIBDEVICE_FILE)
#else
std::string_view embedded_libdevice() { return {}; }
#endif

}  // namespace ingot::compiler
