#include "compiler/libm.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/ir.hpp"
#include "compiler/optimize.hpp"
#include "compiler/passes/passes.hpp"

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

constexpr const char* common_attribute = "ingot.common";

bool is_common(const Value* value, int& budget) {
  const auto* instruction = dyn_cast<Instruction>(value);
  if (instruction == nullptr) return true;
  if (const auto* load = dyn_cast<LoadInst>(instruction))
    return isa<Argument>(load->getPointerOperand()->stripInBoundsConstantOffsets());
  const bool computes =
      isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst, FreezeInst, IntrinsicInst>(
          instruction) ||
      is_libm(callee_name(*instruction));
  if (!computes) return false;
  --budget;
  return budget >= 0 && all_of(instruction->operand_values(),
                               [&](const Value* part) { return is_common(part, budget); });
}

void mark_common(CallInst& call) {
  call.addFnAttr(Attribute::get(call.getContext(), common_attribute));
}

/// The type of the form of a libm function that serves `type`.
Type* served_as(Type* type) {
  return type->is16bitFPTy() ? Type::getFloatTy(type->getContext()) : type;
}

std::string with_suffix(StringRef name, const Type* type) {
  if (type->isDoubleTy()) return name.str();
  return name.str() + (type->isFloatTy() ? "f" : "l");
}

Value* emit_libm(Instruction& at, StringRef name, ArrayRef<Value*> arguments) {
  IRBuilder<> builder(&at);
  builder.setFastMathFlags(at.getFastMathFlags());
  Type* type = served_as(at.getType());
  const auto widened = map_to_vector(arguments, [&](Value* value) {
    return value->getType()->isFloatingPointTy() ? builder.CreateFPExt(value, type) : value;
  });
  CallInst* call = emit_call(builder, with_suffix(name, type), type, widened);
  call->copyMetadata(at, {LLVMContext::MD_fpmath});
  if (is_common_maths(at)) mark_common(*call);
  mark_pure(*call->getCalledFunction());
  return builder.CreateFPTrunc(call, at.getType());
}

/// Clang emits these for functions with two results or an integer one. The support library has
/// them.
bool is_in_support(const IntrinsicInst& call) {
  return is_contained({Intrinsic::frexp, Intrinsic::modf, Intrinsic::sincos, Intrinsic::lround,
                       Intrinsic::llround, Intrinsic::lrint, Intrinsic::llrint},
                      call.getIntrinsicID());
}

void call_support(IntrinsicInst& call) {
  IRBuilder<> builder(&call);
  Type* given = call.getArgOperand(0)->getType();
  Type* real = served_as(given);
  Value* x = builder.CreateFPExt(call.getArgOperand(0), real);
  const std::string name = with_suffix(base_name(call), real);
  if (call.getType()->isIntegerTy()) {
    Value* rounded = emit_call(builder, name, builder.getInt64Ty(), {x});
    replace(call, builder.CreateSExtOrTrunc(rounded, call.getType()));
    return;
  }
  const bool counts = call.getIntrinsicID() == Intrinsic::frexp;
  Type* output = counts ? call.getType()->getStructElementType(1) : real;
  Value* out = emit_alloca(*call.getFunction(), output);
  Value* first = nullptr;
  if (call.getIntrinsicID() == Intrinsic::sincos) {
    Value* sine = emit_alloca(*call.getFunction(), real);
    emit_call(builder, name, builder.getVoidTy(), {x, sine, out});
    first = builder.CreateLoad(real, sine);
  } else {
    first = emit_call(builder, name, real, {x, out});
  }
  Value* second = builder.CreateLoad(output, out);
  Value* pair = builder.CreateInsertValue(PoisonValue::get(call.getType()),
                                          builder.CreateFPTrunc(first, given), 0);
  replace(call, builder.CreateInsertValue(
                    pair, counts ? second : builder.CreateFPTrunc(second, given), 1));
}

void canonicalize_intrinsic(IntrinsicInst& call) {
  if (call.arg_empty()) return;
  Value* x = call.getArgOperand(0);
  if (!x->getType()->isFloatingPointTy() || x->getType()->isFP128Ty()) return;
  if (is_in_support(call)) {
    call_support(call);
  } else if (call.getIntrinsicID() == Intrinsic::ldexp) {
    // LLVM 22.1 adds the exponents of two of these, which may wrap round: llvm-project#199274.
    replace(call, emit_libm(call, "ldexp", {x, call.getArgOperand(1)}));
  } else if (call.getIntrinsicID() == Intrinsic::canonicalize && x->getType()->is16bitFPTy()) {
    replace(call, x);  // A GPU has no instruction for it, and each number has one encoding.
  } else if (call.getIntrinsicID() == Intrinsic::fmuladd && x->getType()->isX86_FP80Ty()) {
    IRBuilder<> builder(&call);  // The host has no fused form.
    replace(call, builder.CreateFAddFMF(builder.CreateFMulFMF(x, call.getArgOperand(1), &call),
                                        call.getArgOperand(2), &call));
  }
}

/// Whether this is an operation on vectors that a GPU can only be given element by element.
bool needs_scalars(const Instruction& instruction) {
  if (instruction.getNumOperands() == 0 || !instruction.getOperand(0)->getType()->isVectorTy()) {
    return false;
  }
  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  return instruction.getOpcode() == Instruction::FRem || needs_wide_expansion(instruction) ||
         (call != nullptr &&
          (is_libm(base_name(*call)) || is_in_support(*call) ||
           is_contained({Intrinsic::powi, Intrinsic::canonicalize}, call->getIntrinsicID())));
}

}  // namespace

bool is_libm(StringRef name) {
  return is_contained(pure_functions, name) ||
         ((name.consume_back("f") || name.consume_back("l")) && is_contained(pure_functions, name));
}

bool is_inexact_intrinsic(const CallInst& call) {
  const auto* intrinsic = dyn_cast<IntrinsicInst>(&call);
  return intrinsic != nullptr &&
         (is_libm(base_name(*intrinsic)) || call.getIntrinsicID() == Intrinsic::powi);
}

void mark_common_maths(Function& entry) {
  for (CallInst* call : all_of_kind<CallInst>(entry)) {
    int budget = 32;
    if ((is_libm(callee_name(*call)) || is_inexact_intrinsic(*call)) && is_common(call, budget))
      mark_common(*call);
  }
}

bool is_common_maths(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call != nullptr && call->hasFnAttr(common_attribute);
}

void call_libm(Module& module) {
  for (Function& function : module) {
    expand_wide_integers(function);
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
  const auto has_vectors = [](Function& function) {
    return any_of(instructions(function), needs_scalars);
  };
  if (any_of(module, has_vectors)) run_passes(module, "scalarizer");
  call_intrinsics(module);
  for (Function& function : make_early_inc_range(module)) {
    if (!function.isDeclaration()) continue;
    if (is_libm(function.getName())) mark_pure(function);
    if (!function.isIntrinsic()) continue;
    for (CallInst* call : calls_to(module, function.getName()))
      canonicalize_intrinsic(cast<IntrinsicInst>(*call));
  }
}

bool call_intrinsics(Module& module) {
  bool changed = false;
  for (Function& function : make_early_inc_range(module)) {
    if (!function.isDeclaration() || !function.getReturnType()->isFloatingPointTy()) continue;
    StringRef name = function.getName();
    if (function.getReturnType()->isFloatTy()) name.consume_back("f");
    if (function.getReturnType()->isX86_FP80Ty()) name.consume_back("l");
    const Intrinsic::ID id = intrinsic_for(name);
    if (id == Intrinsic::not_intrinsic) continue;
    for (CallInst* call : calls_to(module, function.getName())) {
      if (call->getFunctionType() != function.getFunctionType()) continue;
      replace(*call, IRBuilder<>(call).CreateIntrinsic(id, {call->getType()},
                                                       SmallVector<Value*>(call->args()), call));
      changed = true;
    }
  }
  return changed;
}

}  // namespace ingot::compiler
