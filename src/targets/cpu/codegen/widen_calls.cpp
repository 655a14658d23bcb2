// Calls. A SIMD-group is one vector, so its functions are operations on that vector and its mask.

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsX86.h>

#include <ingot/detail/kernel/primitives.hpp>

#include "compiler/ir.hpp"
#include "compiler/primitives.hpp"
#include "targets/cpu/codegen/host.hpp"
#include "targets/cpu/codegen/lane_constants.hpp"
#include "targets/cpu/codegen/vector_maths.hpp"
#include "targets/cpu/codegen/widener.hpp"

namespace ingot::compiler {

using namespace llvm;

bool Widener::emit_primitive(CallInst& call) {
  const StringRef name = callee_name(call);
  Forms forms;
  if (name == primitive::simd_converge) {
    forms.base = mask_;
  } else if (name == primitive::simd_ballot) {
    forms.base = builder_.CreateAnd(mask_, to_bits(vector_of(call.getArgOperand(1))));
  } else if (name == primitive::simd_shuffle && plan_.shape(&call).is_uniform()) {
    forms.base = base_of(call.getArgOperand(1));
  } else if (name == primitive::simd_shuffle) {
    forms.vector = emit_shuffle(call);
  } else if (name == primitive::record_failure) {
    Value* lane = builder_.CreateBinaryIntrinsic(Intrinsic::cttz, mask_, builder_.getTrue());
    builder_.CreateCall(call.getCalledFunction(), map_to_vector(call.args(), [&](Value* argument) {
                          return value_in_lane(argument, lane);
                        }));
  } else if (name != primitive::simd_barrier) {
    return false;
  }
  forms_[&call] = forms;
  return true;
}

Value* Widener::emit_shuffle(CallInst& call) {
  using detail::ShuffleMode;
  Value* values = builder_.CreateFreeze(vector_of(call.getArgOperand(1)));
  const auto mode = static_cast<ShuffleMode>(constant_argument(call, 3).value_or(0));
  Value* own = builder_.CreateStepVector(values->getType());
  Value* sources = constant_by_lane(*call.getArgOperand(2));
  if (sources == nullptr) sources = vector_of(call.getArgOperand(2));
  if (mode == ShuffleMode::butterfly) sources = builder_.CreateXor(own, sources);
  if (mode == ShuffleMode::up) sources = builder_.CreateSub(own, sources);
  if (mode == ShuffleMode::down) sources = builder_.CreateAdd(own, sources);
  Value* inside = builder_.CreateICmpULT(sources, ConstantInt::get(own->getType(), width_));
  sources = builder_.CreateSelect(inside, sources, own);
  if (isa<Constant>(sources)) {
    return builder_.CreateShuffleVector(values, PoisonValue::get(values->getType()), sources);
  }
  sources = builder_.CreateAnd(builder_.CreateFreeze(sources), width_ - 1);

  if (cpu::host().vector_bits == 512) {
    const auto half = [&](Value* vector, unsigned which) {
      return builder_.CreateShuffleVector(vector, createSequentialMask(which * 16, 16, 0));
    };
    const auto permute = [&](unsigned which) -> Value* {
      return builder_.CreateIntrinsic(Intrinsic::x86_avx512_vpermi2var_d_512,
                                      {half(values, 0), half(sources, which), half(values, 1)});
    };
    return concatenateVectors(builder_, {permute(0), permute(1)});
  }
  return share(call, Path::usual, [&] {
    Value* table = emit_alloca(*builder_.GetInsertBlock()->getParent(), values->getType());
    builder_.CreateStore(values, table);
    return builder_.CreateMaskedGather(
        values->getType(), builder_.CreateGEP(call.getType(), table, sources), Align(4));
  });
}

Value* Widener::emit_call_vector(CallInst& call) {
  if (has_vector_form(call)) {
    return emit_vector_form(builder_, call, map_to_vector(call.args(), [&](Value* argument) {
                              return blend(mask_, vector_of(argument),
                                           idle_argument(wide(call.getType())));
                            }));
  }
  const Intrinsic::ID id = call.getIntrinsicID();
  if (!isTriviallyVectorizable(id) && !isa<WithOverflowInst>(call)) return emit_per_lane(call);
  SmallVector<Value*> arguments;
  for (const auto [index, argument] : enumerate(call.args())) {
    if (!isVectorIntrinsicWithScalarOpAtArg(id, index, nullptr)) {
      arguments.push_back(vector_of(argument));
    } else if (plan_.shape(argument).is_uniform()) {
      arguments.push_back(base_of(argument));
    } else {
      return emit_per_lane(call);
    }
  }
  return builder_.CreateIntrinsic(wide(call.getType()), id, arguments,
                                  isa<FPMathOperator>(call) ? &call : nullptr);
}

}  // namespace ingot::compiler
