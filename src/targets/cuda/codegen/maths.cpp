#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/bitcode.hpp"
#include "compiler/ir.hpp"
#include "compiler/libm.hpp"
#include "targets/cuda/codegen/libdevice.hpp"
#include "targets/cuda/codegen/passes.hpp"

namespace ingot::compiler {

using namespace llvm;

namespace {

/// Points the calls of libm's `function` at libdevice's. Metal code marks each call that may be
/// approximate, and C++ has one option for all.
void call_libdevice(Function& function, bool fastmath) {
  Module& module = *function.getParent();
  const StringRef name = function.getName();
  const bool has_fast_form =
      is_contained({"sinf", "cosf", "tanf", "expf", "exp10f", "logf", "log2f", "log10f"}, name);
  for (CallInst* call : calls_to(module, name)) {
    const bool fast = has_fast_form && (fastmath || call->hasMetadata(LLVMContext::MD_fpmath));
    call->setCalledFunction(module.getOrInsertFunction(
        ((fast ? "__nv_fast_" : "__nv_") + name).str(), function.getFunctionType()));
  }
  if (function.use_empty()) function.eraseFromParent();
}

}  // namespace

void use_reciprocal_roots(Function& function) {
  for (BinaryOperator* division : all_of_kind<BinaryOperator>(function)) {
    const auto* root = dyn_cast<IntrinsicInst>(division->getOperand(1));
    if (division->getOpcode() != Instruction::FDiv || !division->getType()->isFloatTy() ||
        !division->hasAllowReciprocal() || root == nullptr ||
        root->getIntrinsicID() != Intrinsic::sqrt || !root->hasApproxFunc()) {
      continue;
    }
    IRBuilder<> builder(division);
    Value* reciprocal =
        builder.CreateIntrinsic(Intrinsic::nvvm_rsqrt_approx_f, root->getArgOperand(0));
    replace(*division, builder.CreateFMulFMF(division->getOperand(0), reciprocal, division));
  }
}

void pair_sines_and_cosines(Function& function) {
  for (const std::string suffix : {"", "f"}) {
    const auto is_exact = [&](const CallInst* call) {
      return call->getFunction() == &function && !call->hasMetadata(LLVMContext::MD_fpmath);
    };
    DenseMap<std::pair<const BasicBlock*, const Value*>, CallInst*> cosines;
    for (CallInst* cosine : calls_to(*function.getParent(), "cos" + suffix)) {
      if (is_exact(cosine)) cosines[{cosine->getParent(), cosine->getArgOperand(0)}] = cosine;
    }
    for (CallInst* sine : calls_to(*function.getParent(), "sin" + suffix)) {
      Value* angle = sine->getArgOperand(0);
      CallInst* cosine = std::exchange(cosines[{sine->getParent(), angle}], nullptr);
      if (cosine == nullptr || !is_exact(sine)) continue;
      IRBuilder<> builder(sine->comesBefore(cosine) ? sine : cosine);
      Type* type = angle->getType();
      const std::array<Value*, 3> arguments{angle, emit_alloca(function, type),
                                            emit_alloca(function, type)};
      emit_call(builder, "sincos" + suffix, builder.getVoidTy(), arguments);
      Value* first = builder.CreateLoad(type, arguments[1]);
      replace(*cosine, builder.CreateLoad(type, arguments[2]));
      replace(*sine, first);
    }
  }
}

void fuse_flushed_exp2(Function& function) {
  using namespace PatternMatch;
  for (SelectInst* select : all_of_kind<SelectInst>(function)) {
    Value* x = nullptr;
    const auto underflows = m_SpecificFCmp(FCmpInst::FCMP_OLT, m_Value(x), m_SpecificFP(-126));
    if (!select->getType()->isFloatTy() ||
        !match(select,
               m_Select(underflows, m_PosZeroFP(), m_Intrinsic<Intrinsic::exp2>(m_Deferred(x))))) {
      continue;
    }
    FunctionType* type = FunctionType::get(x->getType(), {x->getType()}, false);
    CallInst* power = IRBuilder<>(select).CreateCall(
        InlineAsm::get(type, "ex2.approx.ftz.f32 $0, $1;", "=f,f", false), x);
    power->setDoesNotAccessMemory();
    replace(*select, power);
  }
}

void link_libdevice(Module& module, const Request& request, int generation) {
  std::string wanted;
  for (Function& function : make_early_inc_range(module)) {
    const bool in_libdevice =
        is_libm(function.getName()) || function.getName().starts_with("sincos");
    if (!function.isDeclaration() || !in_libdevice || function.use_empty()) continue;
    wanted = function.getName();
    call_libdevice(function, request.options.fastmath);
  }
  if (wanted.empty()) return;
  if (cuda::libdevice().bytes.empty()) {
    throw CompileError("cannot compile kernel '" + request.name + "' for the GPU: it calls " +
                       wanted + ", which needs NVIDIA's libdevice. " + cuda::libdevice_advice);
  }
  link_library(module, cuda::libdevice().bytes);
  for (CallInst* call : calls_to(module, "__nvvm_reflect")) {
    const std::string question =
        literal_of(call->getArgOperand(0)->stripPointerCasts()).value_or("");
    const int answer = StringSwitch<int>(question)
                           .Case("__CUDA_ARCH", generation * 10)
                           .Cases({"__CUDA_PREC_SQRT", "__CUDA_PREC_DIV"}, 1)
                           .Default(0);
    replace(*call, ConstantInt::get(call->getType(), answer));
  }
}

}  // namespace ingot::compiler
