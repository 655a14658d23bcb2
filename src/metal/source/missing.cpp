#include <ingot/core/errors.hpp>

#include "metal/source/compile.hpp"

[[gnu::weak]] ingot::metal::CompiledSource ingot::metal::compile_source(const Source& source) {
  throw CompileError("cannot compile " + source.path + ": this build has no Metal front end.");
}
