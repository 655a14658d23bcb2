// No GPU has x87's 80-bit numbers. So on every device a `long double` becomes a 128-bit integer,
// which has the same size and alignment, and each operation a call of `support/long_double`. Those
// functions stay out of line. Needs: a valid kernel, simplified for the last time.

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/IntrinsicInst.h>

#include "base/embed.hpp"
#include "compiler/bitcode.hpp"
#include "compiler/ir.hpp"
#include "compiler/libm.hpp"
#include "compiler/passes/long_double.hpp"
#include "compiler/retyper.hpp"
#include "compiler/source_place.hpp"

namespace ingot::compiler {
namespace {

INGOT_EMBED(long_double_library, INGOT_BITCODE)

using namespace llvm;

constexpr StringLiteral soft_prefix = "ingot.soft.";

bool mentions_long_double(const Type* type) {
  return type->isX86_FP80Ty() || any_of(type->subtypes(), mentions_long_double);
}

bool is_long(const Value* value) { return value->getType()->isX86_FP80Ty(); }

bool involves_long_double(const Instruction& instruction) {
  return is_long(&instruction) || any_of(instruction.operand_values(), is_long);
}

/// Writes one operation over integers. Until the types change, a freeze of the wrong type stands
/// between a `long double` and its bits.
class Softener : IRBuilder<> {
 public:
  Softener(Instruction& at, SmallVectorImpl<Instruction*>& disguises)
      : IRBuilder<>(&at), at_(at), disguises_(disguises) {}

  /// Null for what only passes a value on.
  Value* run() {
    Value* result = compute();
    return result != nullptr && is_long(&at_) ? disguised(result, at_.getType()) : result;
  }

 private:
  Value* disguised(Value* value, Type* type) {
    Instruction* frozen = disguises_.emplace_back(Insert(new FreezeInst(value)));
    frozen->mutateType(type);
    return frozen;
  }

  Value* operand(unsigned index) {
    Value* value = at_.getOperand(index);
    return is_long(value) ? disguised(value, getInt128Ty()) : value;
  }

  Value* call(const Twine& name, ArrayRef<Value*> arguments, Type* result = nullptr) {
    return emit_call(*this, (soft_prefix + name).str(), result == nullptr ? getInt128Ty() : result,
                     arguments);
  }

  Value* has_any(Value* bits, std::uint64_t mask) { return CreateIsNotNull(CreateAnd(bits, mask)); }
  Value* sign_bit() { return getInt(APInt::getOneBitSet(128, 79)); }
  Value* magnitude(Value* x) { return CreateAnd(x, getInt(APInt::getLowBitsSet(128, 79))); }

  Value* compute() {
    Type* type = at_.getType();
    switch (at_.getOpcode()) {
      case Instruction::FAdd:
      case Instruction::FSub:
      case Instruction::FMul:
      case Instruction::FDiv:
        return call(at_.getOpcodeName(), {operand(0), operand(1)});
      case Instruction::FRem:
        return call("fmod", {operand(0), operand(1)});
      case Instruction::FNeg:
        return CreateXor(operand(0), sign_bit());
      case Instruction::FCmp:
        return has_any(call("compare", {operand(0), operand(1)}, getInt32Ty()),
                       cast<FCmpInst>(at_).getPredicate());
      case Instruction::FPExt:
        return call("from_double", CreateFPExt(operand(0), getDoubleTy()));
      case Instruction::FPTrunc:
        return CreateFPTrunc(
            call("to_double", {operand(0), getInt32(type->isDoubleTy() ? 0 : 1)}, getDoubleTy()),
            type);
      case Instruction::SIToFP:
        return call("from_signed", CreateSExt(operand(0), getInt128Ty()));
      case Instruction::UIToFP:
        return call("from_unsigned", CreateZExt(operand(0), getInt128Ty()));
      case Instruction::FPToSI:
      case Instruction::FPToUI:
        return CreateTrunc(call("to_integer", operand(0)), type);
      case Instruction::BitCast:
        return is_long(&at_) ? CreateZExt(CreateBitCast(operand(0), getIntNTy(80)), getInt128Ty())
                             : CreateBitCast(CreateTrunc(operand(0), getIntNTy(80)), type);
      case Instruction::Load:
        return load(cast<LoadInst>(at_));
      case Instruction::Store:
        return store(cast<StoreInst>(at_));
      case Instruction::Call:
        return function(long_double_function(cast<CallInst>(at_)));
      default:
        return nullptr;
    }
  }

  // As on the host, these leave the padding alone.

  Value* load(LoadInst& old) {
    Value* address = old.getPointerOperand();
    Value* digits = CreateAlignedLoad(getInt64Ty(), address, old.getAlign(), old.isVolatile());
    Value* top = CreateAlignedLoad(getInt16Ty(), CreatePtrAdd(address, getInt64(8)),
                                   commonAlignment(old.getAlign(), 8), old.isVolatile());
    return CreateOr(CreateShl(CreateZExt(top, getInt128Ty()), 64),
                    CreateZExt(digits, getInt128Ty()));
  }

  Value* store(StoreInst& old) {
    Value* address = old.getPointerOperand();
    Value* bits = operand(0);
    CreateAlignedStore(CreateTrunc(bits, getInt64Ty()), address, old.getAlign(), old.isVolatile());
    return CreateAlignedStore(CreateTrunc(CreateLShr(bits, 64), getInt16Ty()),
                              CreatePtrAdd(address, getInt64(8)),
                              commonAlignment(old.getAlign(), 8), old.isVolatile());
  }

  Value* function(StringRef name) {
    if (name.empty()) return nullptr;
    if (name == "fabs") return magnitude(operand(0));
    if (name == "copysign")
      return CreateOr(magnitude(operand(0)), CreateAnd(operand(1), sign_bit()));
    if (name == "canonicalize" || name == "arithmetic.fence") return operand(0);
    if (name == "is.fpclass") {
      return has_any(call("classify", operand(0), getInt32Ty()),
                     constant_argument(cast<CallInst>(at_), 1).value_or(0));
    }
    if (name == "powi")
      return call("pow", {operand(0), call("from_signed", CreateSExt(operand(1), getInt128Ty()))});
    SmallVector<Value*> arguments;
    for (unsigned i = 0; i < cast<CallInst>(at_).arg_size(); ++i) arguments.push_back(operand(i));
    return call(StringSwitch<StringRef>(name)
                    .Cases({"nearbyint", "roundeven"}, "rint")
                    .Case("maxnum", "maximumnum")
                    .Case("minnum", "minimumnum")
                    .Case("scalbn", "ldexp")
                    .Default(name),
                arguments, is_long(&at_) ? nullptr : at_.getType());
  }

  Instruction& at_;
  SmallVectorImpl<Instruction*>& disguises_;
};

class AsIntegers final : Retyper {
 public:
  void run(Module& module) {
    for (GlobalVariable& variable : module.globals()) {
      if (variable.hasInitializer() && mentions_long_double(variable.getValueType()))
        variable.replaceInitializer(retype(*variable.getInitializer()));
    }
    for (Function& function : module) {
      if (!function.isDeclaration() && mentions_long_double(function.getFunctionType()))
        move_body(function);
    }
    for (Function& function : module) {
      if (function.isDeclaration()) continue;
      for (Instruction& instruction : instructions(function)) {
        if (!involves_long_double(instruction)) continue;
        if (isa<FPMathOperator>(instruction)) instruction.copyFastMathFlags(FastMathFlags());
        if (auto* call = dyn_cast<CallInst>(&instruction)) call->setAttributes({});
      }
      retype(function);
    }
  }

 private:
  Type* replacement(Type& type) override {
    return type.isX86_FP80Ty() ? Type::getInt128Ty(type.getContext()) : &type;
  }

  Value* materialize(Value* value) override {
    const auto* constant = dyn_cast<ConstantFP>(value);
    if (constant == nullptr || !is_long(constant)) return nullptr;
    return ConstantInt::get(value->getContext(), constant->getValue().bitcastToAPInt().zext(128));
  }

  void move_body(Function& old) {
    Function* function = Function::Create(cast<FunctionType>(remapType(old.getFunctionType())),
                                          old.getLinkage(), "", old.getParent());
    function->takeName(&old);
    function->addFnAttrs(AttrBuilder(old.getContext(), old.getAttributes().getFnAttrs()));
    function->setSubprogram(old.getSubprogram());
    function->stealArgumentListFrom(old);
    function->splice(function->end(), &old);
    old.replaceAllUsesWith(function);
  }
};

/// Why it cannot be softened, and the way out; or empty.
std::string objection_to_softening(const Job& job, const Instruction& instruction) {
  if (job.is_export()) return "it computes with long double, which Metal does not have\nUse float.";
  const auto too_wide = [](const Value* value) {
    return value->getType()->getScalarSizeInBits() > 128;
  };
  if (isa<CastInst>(instruction) &&
      (too_wide(&instruction) || too_wide(instruction.getOperand(0)))) {
    return "it converts between long double and an integer of more than 128 bits\nConvert the "
           "integer to __int128 or to double first.";
  }
  return "";
}

void link_soft_functions(Job& job) {
  link_library(*job.module, long_double_library());
  for (Function& function : *job.module) {
    if (!function.getName().starts_with(soft_prefix)) continue;
    if (function.isDeclaration()) {
      job.refuse(*cast<Instruction>(function.user_back()),
                 "it uses the built-in " + function.getName().substr(soft_prefix.size()).str() +
                     " on a long double\nUse double, or a function of <cmath>.");
    }
    function.setDoesNotAccessMemory();
    function.setWillReturn();
  }
  job.stop_if_refused();
  job.drop_unused();
}

}  // namespace

bool link_long_double(Module& module) {
  const bool wanted = any_of(module, [](const Function& function) {
    return function.isDeclaration() && !function.isIntrinsic() &&
           mentions_long_double(function.getFunctionType()) && !is_libm(function.getName());
  });
  return wanted && link_library(module, long_double_library());
}

bool is_softened(const Module& module) {
  return any_of(module, [](const Function& f) { return f.getName().starts_with(soft_prefix); });
}

void soften_long_double(Job& job) {
  SmallVector<Instruction*> operations;
  for (Function& function : *job.module) {
    for (Instruction& instruction : instructions(function)) {
      if (!involves_long_double(instruction)) continue;
      operations.push_back(&instruction);
      const std::string objection = objection_to_softening(job, instruction);
      if (!objection.empty()) job.refuse(instruction, objection);
    }
  }
  job.stop_if_refused();
  const auto holds = [](const GlobalVariable& table) {
    return mentions_long_double(table.getValueType());
  };
  if (operations.empty() && none_of(job.module->globals(), holds)) return;

  const auto* const computes = find_if(operations, IsaPred<BinaryOperator, CallInst>);
  if (computes != operations.end()) {
    job.result.notes.push_back("It computes with long double, as in " + source_place(**computes) +
                               ". That is done in software, and is very slow.");
  }
  SmallVector<Instruction*> disguises;
  for (Instruction* operation : operations) {
    if (Value* result = Softener(*operation, disguises).run()) replace(*operation, result);
  }
  AsIntegers().run(*job.module);
  for (Instruction* disguise : disguises) replace(*disguise, disguise->getOperand(0));
  link_soft_functions(job);
}

}  // namespace ingot::compiler
