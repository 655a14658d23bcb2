// Links and exports an LLVM of its own, whose options and globals are those of Ingot's by name.

#include <llvm-c/Core.h>
#include <llvm-c/Support.h>

#include <ingot/ingot.hpp>

#include "require.hpp"

int main() {
  // If this reached Ingot's LLVM, the launch would print a report.
  const char* options[] = {"own_llvm", "-time-passes"};
  LLVMParseCommandLineOptions(2, options, "");
  LLVMContextRef context = LLVMContextCreate();

  const ingot::Array<int> out(3);
  ingot::parallel_for(3, [=](ingot::Index i) { out[i] = 7 * static_cast<int>(i); });
  REQUIRE(out.to_vector() == std::vector{0, 7, 14});

  REQUIRE(LLVMGetIntTypeWidth(LLVMInt32TypeInContext(context)) == 32);
  LLVMContextDispose(context);
}
