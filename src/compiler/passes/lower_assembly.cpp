// Libraries use `asm` to steer the host's optimiser, and to pin down one instruction that some
// compiler once chose badly. Statements with no instruction go, and those single instructions
// become portable code. Any other statement stays, for `validate` to refuse.

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>

#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// In the order of `$0`, `$1` and so on.
struct Operand {
  bool is_output;
  Value* value;    ///< On entry. An output has one only if an input is tied to it.
  Value* address;  ///< Of an operand in memory.
};

SmallVector<Operand> operands_of(const CallInst& call, const InlineAsm& code) {
  SmallVector<Operand> operands;
  unsigned next = 0;
  for (const InlineAsm::ConstraintInfo& constraint : code.ParseConstraints()) {
    if (constraint.Type == InlineAsm::isClobber) continue;
    Value* argument = constraint.hasArg() ? call.getArgOperand(next++) : nullptr;
    const auto& codes = constraint.isMultipleAlternative
                            ? constraint.multipleAlternatives.front().Codes
                            : constraint.Codes;
    unsigned tied = 0;
    if (!constraint.isIndirect && !codes.empty() && to_integer(codes.front(), tied)) {
      operands[tied].value = argument;
    }
    operands.push_back({constraint.Type == InlineAsm::isOutput,
                        constraint.isIndirect ? nullptr : argument,
                        constraint.isIndirect ? argument : nullptr});
  }
  return operands;
}

/// The lines that are neither blank nor comments.
SmallVector<StringRef> instructions_of(const InlineAsm& code) {
  SmallVector<StringRef> lines;
  for (StringRef line : split(code.getAsmString(), '\n')) {
    line = line.split('#').first.trim(" \t;");
    if (!line.empty()) lines.push_back(line);
  }
  return lines;
}

/// Such a statement often keeps fast math from cancelling `(x + big) - big`.
Value* emit_unchanged(IRBuilderBase& builder, Value* value, bool fast_math) {
  return fast_math && value->getType()->isFPOrFPVectorTy()
             ? builder.CreateArithmeticFence(value, value->getType())
             : value;
}

void drop_empty(CallInst& call, ArrayRef<Operand> operands, bool fast_math) {
  auto* several = dyn_cast<StructType>(call.getType());
  unsigned count = 0;
  for (const Operand& operand : operands) {
    if (!operand.is_output || operand.address != nullptr) continue;
    // An output with no input is whatever a register happens to hold.
    const Type* type = several == nullptr ? call.getType() : several->getElementType(count++);
    if (operand.value == nullptr || operand.value->getType() != type) return;
  }
  IRBuilder<> builder(&call);
  Value* result = several == nullptr ? nullptr : PoisonValue::get(several);
  count = 0;
  for (const Operand& operand : operands) {
    if (!operand.is_output || operand.value == nullptr) continue;
    Value* value = emit_unchanged(builder, operand.value, fast_math);
    if (operand.address != nullptr) {
      builder.CreateAlignedStore(value, operand.address,
                                 operand.address->getPointerAlignment(call.getDataLayout()));
    } else {
      result = several == nullptr ? value : builder.CreateInsertValue(result, value, count++);
    }
  }
  replace(call, result);
}

/// `line` is in AT&T's order, with the destination last.
void lower_instruction(CallInst& call, StringRef line, ArrayRef<Operand> operands) {
  auto [name, list] = getToken(line);
  Type* type = call.getType();
  if (!type->isVectorTy() || !name.consume_back(type->getScalarType()->isFloatTy() ? "ps" : "pd") ||
      !type->isFPOrFPVectorTy()) {
    return;
  }
  SmallVector<Value*, 3> values;
  unsigned index = 0;
  for (StringRef word : split(list, ',')) {
    word = word.trim();
    if (!word.consume_front("$") || !to_integer(word, index) || index >= operands.size()) return;
    values.push_back(operands[index].value);
  }
  if (!operands[index].is_output || operands[index].address != nullptr) return;
  const bool fused = name == "vfmadd231";
  if (values.size() != (name.consume_front("v") ? 3 : 2)) return;
  if (!fused) values.resize(2);
  if (any_of(values, [&](const Value* v) { return v == nullptr || v->getType() != type; })) return;

  IRBuilder<> builder(&call);
  if (fused) {
    replace(call, builder.CreateIntrinsic(Intrinsic::fma, {type}, values));
  } else if (name == "min" || name == "max") {
    Value* keeps = builder.CreateFCmp(name == "min" ? CmpInst::FCMP_OLT : CmpInst::FCMP_OGT,
                                      values[1], values[0]);
    replace(call, builder.CreateSelect(keeps, values[1], values[0]));
  }
}

}  // namespace

void lower_assembly(Function& function, bool fast_math) {
  for (CallInst* call : all_of_kind<CallInst>(function)) {
    const auto* code = dyn_cast<InlineAsm>(call->getCalledOperand());
    if (code == nullptr) continue;
    const SmallVector<StringRef> lines = instructions_of(*code);
    if (lines.empty()) {
      drop_empty(*call, operands_of(*call, *code),
                 fast_math || function.getFnAttribute("no-signed-zeros-fp-math").getValueAsBool());
    } else if (lines.size() == 1 && code->getDialect() == InlineAsm::AD_ATT) {
      lower_instruction(*call, lines.front(), operands_of(*call, *code));
    }
  }
}

}  // namespace ingot::compiler
