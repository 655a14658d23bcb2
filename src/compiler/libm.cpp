#include "compiler/libm.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/ir.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr StringLiteral pure_functions[] = {
    "acos",   "acosh", "asin",  "asinh", "atan", "atan2",     "atanh", "cbrt",
    "cos",    "cosh",  "erf",   "erfc",  "exp",  "exp10",     "exp2",  "expm1",
    "fdim",   "fmod",  "hypot", "ilogb", "j0",   "j1",        "ldexp", "lgamma",
    "log",    "log10", "log1p", "log2",  "logb", "nextafter", "pow",   "remainder",
    "scalbn", "sin",   "sinh",  "tan",   "tanh", "tgamma",    "y0",    "y1",
};

/// Those with one right answer, which both targets compute in line, and `pow`, which LLVM
/// simplifies.
Intrinsic::ID intrinsic_for(StringRef name) {
  return StringSwitch<Intrinsic::ID>(name)
      .Case("ceil", Intrinsic::ceil)
      .Case("copysign", Intrinsic::copysign)
      .Case("fabs", Intrinsic::fabs)
      .Case("floor", Intrinsic::floor)
      .Case("fma", Intrinsic::fma)
      .Case("fmax", Intrinsic::maxnum)
      .Case("fmin", Intrinsic::minnum)
      .Cases({"nearbyint", "rint"}, Intrinsic::rint)
      .Case("pow", Intrinsic::pow)
      .Case("round", Intrinsic::round)
      .Case("roundeven", Intrinsic::roundeven)
      .Case("sqrt", Intrinsic::sqrt)
      .Case("trunc", Intrinsic::trunc)
      .Default(Intrinsic::not_intrinsic);
}

void mark_pure(Function& function) {
  function.setDoesNotAccessMemory();
  function.setDoesNotThrow();
  function.setWillReturn();
  function.setNoSync();
}

/// `sin` for `llvm.sin.f32`.
StringRef base_name(const IntrinsicInst& call) {
  return Intrinsic::getBaseName(call.getIntrinsicID()).drop_front(StringRef("llvm.").size());
}

Value* emit_libm(Instruction& at, StringRef name, ArrayRef<Value*> arguments) {
  IRBuilder<> builder(&at);
  builder.setFastMathFlags(at.getFastMathFlags());
  Type* type = at.getType()->isDoubleTy() ? at.getType() : builder.getFloatTy();
  const auto widened = map_to_vector(arguments, [&](Value* value) {
    return value->getType()->isFloatingPointTy() ? builder.CreateFPExt(value, type) : value;
  });
  CallInst* call = emit_call(builder, (name + (type->isFloatTy() ? "f" : "")).str(), type, widened);
  call->copyMetadata(at, {LLVMContext::MD_fpmath});
  mark_pure(*call->getCalledFunction());
  return builder.CreateFPTrunc(call, at.getType());
}

/// Clang emits these intrinsics for functions with two results; the support library has them.
void call_with_outputs(IntrinsicInst& call) {
  IRBuilder<> builder(&call);
  Value* x = call.getArgOperand(0);
  const std::string name = (base_name(call) + (x->getType()->isFloatTy() ? "f" : "")).str();
  Type* second = call.getType()->getStructElementType(1);
  Value* out = emit_alloca(*call.getFunction(), second);
  Value* first = nullptr;
  if (call.getIntrinsicID() == Intrinsic::sincos) {
    Value* sine = emit_alloca(*call.getFunction(), second);
    emit_call(builder, name, builder.getVoidTy(), {x, sine, out});
    first = builder.CreateLoad(second, sine);
  } else {
    first = emit_call(builder, name, x->getType(), {x, out});
  }
  Value* pair = builder.CreateInsertValue(PoisonValue::get(call.getType()), first, 0);
  replace(call, builder.CreateInsertValue(pair, builder.CreateLoad(second, out), 1));
}

void canonicalize_intrinsic(IntrinsicInst& call) {
  if (call.arg_empty()) return;
  Value* x = call.getArgOperand(0);
  if (!x->getType()->isFloatTy() && !x->getType()->isDoubleTy()) return;
  IRBuilder<> builder(&call);
  const auto round_with = [&](Intrinsic::ID rounding) {
    replace(call, builder.CreateFPToSI(builder.CreateUnaryIntrinsic(rounding, x), call.getType()));
  };
  switch (call.getIntrinsicID()) {
    case Intrinsic::frexp:
    case Intrinsic::modf:
    case Intrinsic::sincos:
      call_with_outputs(call);
      break;
    case Intrinsic::lround:
    case Intrinsic::llround:
      round_with(Intrinsic::round);
      break;
    case Intrinsic::lrint:
    case Intrinsic::llrint:
      round_with(Intrinsic::rint);
      break;
    default:
      break;
  }
}

}  // namespace

bool is_libm(StringRef name) {
  return is_contained(pure_functions, name) ||
         (name.consume_back("f") && is_contained(pure_functions, name));
}

void call_libm(Module& module) {
  for (Function& function : module) {
    for (Instruction* instruction : all_of_kind<Instruction>(function)) {
      if (!instruction->getType()->isFloatingPointTy()) continue;
      const auto* call = dyn_cast<IntrinsicInst>(instruction);
      if (instruction->getOpcode() == Instruction::FRem) {
        replace(*instruction, emit_libm(*instruction, "fmod",
                                        {instruction->getOperand(0), instruction->getOperand(1)}));
      } else if (call != nullptr && is_libm(base_name(*call))) {
        replace(*instruction,
                emit_libm(*instruction, base_name(*call), SmallVector<Value*>(call->args())));
      } else if (call != nullptr && call->getIntrinsicID() == Intrinsic::powi &&
                 !isa<Constant>(call->getArgOperand(1))) {
        Value* power =
            IRBuilder<>(instruction).CreateSIToFP(call->getArgOperand(1), call->getType());
        replace(*instruction, emit_libm(*instruction, "pow", {call->getArgOperand(0), power}));
      }
    }
  }
}

void canonicalize_libm(Module& module) {
  for (Function& function : make_early_inc_range(module)) {
    if (!function.isDeclaration()) continue;
    StringRef name = function.getName();
    if (function.getReturnType()->isFloatTy()) name.consume_back("f");
    const Intrinsic::ID id = intrinsic_for(name);
    if (is_libm(function.getName())) mark_pure(function);
    for (CallInst* call : calls_to(module, function.getName())) {
      if (id != Intrinsic::not_intrinsic && call->getType()->isFloatingPointTy()) {
        replace(*call, IRBuilder<>(call).CreateIntrinsic(id, {call->getType()},
                                                         SmallVector<Value*>(call->args()), call));
      } else if (auto* intrinsic = dyn_cast<IntrinsicInst>(call)) {
        canonicalize_intrinsic(*intrinsic);
      }
    }
  }
}

}  // namespace ingot::compiler
