#include "base/embed.hpp"
#include "compiler/embedded.hpp"

namespace ingot::compiler {

INGOT_EMBED(primitive_library, INGOT_BITCODE)

}  // namespace ingot::compiler
