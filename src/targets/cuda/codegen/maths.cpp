#include "targets/cuda/codegen/maths.hpp"

#include <llvm/ADT/StringSwitch.h>

#include "compiler/bitcode.hpp"
#include "compiler/ir.hpp"
#include "compiler/libm.hpp"
#include "targets/cuda/libdevice.hpp"

namespace ingot::compiler {

using namespace llvm;

void link_libdevice(Module& module, const Variant& variant) {
  std::string wanted;
  for (Function& function : module) {
    if (!function.isDeclaration() || !is_libm(function.getName()) || function.use_empty()) continue;
    wanted = function.getName();
    const bool approximate =
        variant.request.options.fastmath &&
        is_contained({"sinf", "cosf", "tanf", "expf", "exp10f", "logf", "log2f", "log10f"}, wanted);
    function.setName((approximate ? "__nv_fast_" : "__nv_") + wanted);
  }
  if (wanted.empty()) return;
  if (cuda::libdevice().bytes.empty()) {
    throw CompileError("cannot compile kernel '" + variant.request.name +
                       "' for the GPU: it calls " + wanted + ", which needs NVIDIA's libdevice. " +
                       cuda::libdevice_advice);
  }
  link_library(module, cuda::libdevice().bytes);
  for (CallInst* call : calls_to(module, "__nvvm_reflect")) {
    const std::string question =
        literal_of(call->getArgOperand(0)->stripPointerCasts()).value_or("");
    const int answer = StringSwitch<int>(question)
                           .Case("__CUDA_ARCH", variant.target.architecture * 10)
                           .Cases({"__CUDA_PREC_SQRT", "__CUDA_PREC_DIV"}, 1)
                           .Default(0);
    replace(*call, ConstantInt::get(call->getType(), answer));
  }
}

}  // namespace ingot::compiler
