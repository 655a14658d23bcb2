#include "metal/source/embedded.hpp"

namespace ingot::metal {

std::string_view standard_macros() {
  return
#include "macros.inc"
      ;
}

std::string_view standard_library() {
  return
#include "library.inc"
      ;
}

}  // namespace ingot::metal
