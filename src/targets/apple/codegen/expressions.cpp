#include "targets/apple/codegen/expressions.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IntrinsicInst.h>

#include <charconv>
#include <cmath>

#include "compiler/ir.hpp"

namespace ingot::apple {

using namespace llvm;
using Level = Text::Level;

namespace {

/// Deeper expressions are hard to read.
constexpr unsigned most_depth = 3;

std::string signed_name(const Type* type) {
  constexpr const char* names[] = {"char", "short", "int", "long"};
  return names[std::min(Log2_32(room_for(type) / 8), 3U)];
}

Text literal(const Constant& constant) {
  Type* type = constant.getType();
  if (type->isPointerTy()) return {"nullptr"};
  if (isa<UndefValue>(constant)) return literal(*Constant::getNullValue(type));
  if (type->isIntegerTy(1)) return {constant.isNullValue() ? "false" : "true"};
  if (const auto* integer = dyn_cast<ConstantInt>(&constant)) {
    return integer_literal(integer->getZExtValue(), type);
  }
  const APFloat& real = cast<ConstantFP>(constant).getValue();
  if (real.isNaN()) {
    const Text bits = integer_literal(real.bitcastToAPInt().getZExtValue(), type);
    return applied("as_type<" + type_name(type) + ">",
                   type->isFloatTy() ? bits : applied("ushort", bits));
  }
  const Text digits{float_literal(real.convertToFloat()),
                    real.isNegative() ? Level::unary : Level::primary};
  return type->isFloatTy() ? digits : applied(type_name(type), digits);
}

/// `value` cut to the width of `type`.
Text wrapped(const Text& value, const Type* type) {
  const unsigned bits = type->getIntegerBitWidth();
  const Text mask = integer_literal(maskTrailingOnes<std::uint64_t>(bits), type);
  return applied(type_name(type), bits == room_for(type) ? value : infix(value, "&", mask));
}

StringRef symbol_of(unsigned opcode) {
  using enum Instruction::BinaryOps;
  constexpr std::pair<Instruction::BinaryOps, const char*> symbols[] = {
      {Add, "+"},   {FAdd, "+"}, {Sub, "-"},  {FSub, "-"}, {Mul, "*"},  {FMul, "*"},
      {UDiv, "/"},  {SDiv, "/"}, {FDiv, "/"}, {URem, "%"}, {Shl, "<<"}, {LShr, ">>"},
      {AShr, ">>"}, {And, "&"},  {Or, "|"},   {Xor, "^"}};
  return find_if(symbols, [&](const auto& entry) { return entry.first == opcode; })->second;
}

StringRef symbol_of(CmpInst::Predicate predicate) {
  const StringRef name = CmpInst::getPredicateName(predicate).take_back(2);
  return StringSwitch<StringRef>(name)
      .Case("eq", "==")
      .Case("ne", "!=")
      .Case("lt", "<")
      .Case("le", "<=")
      .Case("gt", ">")
      .Default(">=");
}

bool is_scalar(const Type* type) {
  return type->isVoidTy() || type->isLabelTy() || type->isPointerTy() || type->isIntegerTy() ||
         type->isFloatTy() || type->is16bitFPTy();
}

}  // namespace

unsigned room_for(const Type* type) {
  return std::max<unsigned>(PowerOf2Ceil(type->getScalarSizeInBits()), 8);
}

Text infix(const Text& left, StringRef symbol, const Text& right) {
  Level level = Level::loose;
  if (symbol == "+" || symbol == "-") level = Level::sum;
  if (symbol == "*" || symbol == "/" || symbol == "%") level = Level::product;
  const Level tighter = level == Level::sum ? Level::product : Level::unary;
  return {left.within(level == Level::loose ? Level::unary : level) + " " + symbol.str() + " " +
              right.within(tighter),
          level};
}

Text prefix(StringRef symbol, const Text& operand) {
  return {symbol.str() + operand.within(Level::primary), Level::unary};
}

Text integer_literal(std::uint64_t value, const Type* type) {
  const std::string digits =
      value < 100'000 ? std::to_string(value) : "0x" + utohexstr(value, true);
  return {digits + (room_for(type) == 64 ? "ul" : "u")};
}

std::string type_name(const Type* type) {
  if (type->isFloatTy()) return "float";
  if (type->is16bitFPTy()) return type->isHalfTy() ? "half" : "bfloat";
  return type->isIntegerTy(1) ? "bool" : "u" + signed_name(type);
}

std::string element_name(const Type* type) {
  if (type->isPointerTy()) return "u64";
  if (type->isBFloatTy()) return "bfloat";
  return (type->isIntegerTy() ? "u" : "f") + std::to_string(room_for(type));
}

std::string float_literal(float value) {
  if (std::isnan(value)) return "NAN";
  if (std::isinf(value)) return value < 0 ? "-INFINITY" : "INFINITY";
  std::array<char, 32> room{};
  const std::string digits(room.data(), std::to_chars(room.begin(), room.end(), value).ptr);
  return digits + (digits.find_first_of(".e") == std::string::npos ? ".0f" : "f");
}

std::optional<std::uint32_t> dynamic_slot_of(const GlobalVariable& array) {
  StringRef name = array.getName();
  std::uint32_t slot = 0;
  if (!name.consume_front(compiler::dynamic_prefix) || name.getAsInteger(10, slot)) return {};
  return slot;
}

Text applied(const std::string& name, ArrayRef<Text> arguments) {
  return {name + "(" + join(map_range(arguments, [](const Text& a) { return a.code; }), ", ") +
          ")"};
}

Expressions::Expressions(const Export& state)
    : state_(state), pointees_(state), coherent_(needs_coherence()) {
  for (const BasicBlock& block : state.entry) choose_inlined(block);
}

/// An instruction moves to its only use in the same block, unless it would read memory later than
/// something that writes.
void Expressions::choose_inlined(const BasicBlock& block) {
  struct Spot {
    unsigned writes_after = 0;
    unsigned depth = 0;
  };
  DenseMap<const Value*, Spot> spots;
  unsigned writes = 0;
  for (const Instruction& instruction : reverse(block)) {
    if (instruction.mayHaveSideEffects()) ++writes;
    spots[&instruction] = {writes, 0};
    if (!input_name(instruction).empty()) inlined_.insert(&instruction);
    if (!instruction.hasOneUse() || instruction.mayHaveSideEffects() ||
        isa<PHINode, AllocaInst>(instruction)) {
      continue;
    }
    const Use& use = *instruction.use_begin();
    const auto* user = cast<Instruction>(use.getUser());
    const auto* phi = dyn_cast<PHINode>(user);
    // The loop that stands for a copy would compute its operands at each turn.
    if ((phi != nullptr ? phi->getIncomingBlock(use) : user->getParent()) != &block ||
        isa<MemIntrinsic>(user)) {
      continue;
    }
    Spot spot = phi != nullptr ? Spot() : spots.lookup(user);
    spot.depth += isa<CastInst, LoadInst, GetElementPtrInst, FreezeInst>(instruction) ? 0 : 1;
    if (spot.depth > most_depth ||
        (instruction.mayReadFromMemory() && spot.writes_after != writes)) {
      continue;
    }
    spots[&instruction] = spot;
    inlined_.insert(&instruction);
  }
}

std::string Expressions::type_of(const Value* value) const {
  if (isa<AtomicCmpXchgInst>(value)) return "uint";
  if (!value->getType()->isPointerTy()) return type_name(value->getType());
  const Pointee pointee = pointees_.of(value);
  return pointer_type(pointee, element_name(pointee.element));
}

const std::string& Expressions::name_of(const Value* value) {
  std::string& name = names_[value];
  if (name.empty()) name = (value->getType()->isPointerTy() ? "p" : "v") + std::to_string(++named_);
  return name;
}

Text Expressions::text(const Value* value) {
  if (is_inlined(value)) return compute(*cast<Instruction>(value));
  if (isa<ConstantData>(value) && is_scalar(value->getType()))
    return literal(*cast<Constant>(value));
  return {name_of(value)};
}

Text Expressions::negation(const Value* condition) {
  const auto* test = dyn_cast<ICmpInst>(condition);
  if (test != nullptr && is_inlined(test)) return comparison(*test, test->getInversePredicate());
  return prefix("!", text(condition));
}

Text Expressions::signed_text(const Value* value) {
  Type* type = value->getType();
  const auto* constant = dyn_cast<ConstantInt>(value);
  if (constant != nullptr && constant->getValue().abs().ult(100'000)) {
    return {std::to_string(constant->getSExtValue()) + (room_for(type) == 64 ? "l" : ""),
            constant->isNegative() ? Level::unary : Level::primary};
  }
  if (type->isIntegerTy(1)) return prefix("-", applied("int", text(value)));
  const Text spare{std::to_string(room_for(type) - type->getIntegerBitWidth())};
  if (spare.code == "0") return applied(signed_name(type), text(value));
  return infix(applied(signed_name(type), infix(text(value), "<<", spare)), ">>", spare);
}

Text Expressions::binary(const BinaryOperator& operation) {
  const Value* left = operation.getOperand(0);
  const Value* right = operation.getOperand(1);
  const unsigned opcode = operation.getOpcode();
  Type* type = operation.getType();
  const auto* constant = dyn_cast<ConstantInt>(right);
  if (type->isIntegerTy(1) && operation.isBitwiseLogicOp()) {
    if (opcode == Instruction::Xor && constant != nullptr && constant->isOne())
      return negation(left);
    const char* either = opcode == Instruction::Or ? "||" : "!=";
    return infix(text(left), opcode == Instruction::And ? "&&" : either, text(right));
  }
  if (opcode == Instruction::SDiv || opcode == Instruction::AShr) {
    return wrapped(infix(signed_text(left), symbol_of(opcode),
                         opcode == Instruction::SDiv ? signed_text(right) : text(right)),
                   type);
  }
  // C++ would compute with narrow numbers as `int`, whose overflow is undefined.
  const bool exact = !type->isIntegerTy() || type->isIntegerTy(32) || type->isIntegerTy(64);
  const Text first = exact || room_for(type) >= 32 ? text(left) : applied("uint", text(left));
  const bool subtracts = opcode == Instruction::Add && constant != nullptr &&
                         constant->isNegative() && constant->getValue().abs().ult(100'000);
  const Text result = subtracts
                          ? infix(first, "-", integer_literal(-constant->getSExtValue(), type))
                          : infix(first, symbol_of(opcode), text(right));
  return exact ? result : wrapped(result, type);
}

Text Expressions::comparison(const CmpInst& test, CmpInst::Predicate predicate) {
  const Value* left = test.getOperand(0);
  const Value* right = test.getOperand(1);
  if (predicate == CmpInst::FCMP_ORD || predicate == CmpInst::FCMP_UNO) {
    return applied(predicate == CmpInst::FCMP_ORD ? "isordered" : "isunordered",
                   {text(left), text(right)});
  }
  if (CmpInst::isUnordered(predicate) && predicate != CmpInst::FCMP_UNE) {
    return prefix("!", comparison(test, CmpInst::getInversePredicate(predicate)));
  }
  const bool unlike = left->getType()->isPointerTy() &&
                      (isa<ConstantData>(right) ? !CmpInst::isEquality(predicate)
                                                : pointees_.of(left) != pointees_.of(right));
  if (unlike) return infix(address_number(left), symbol_of(predicate), address_number(right));
  if (CmpInst::isSigned(predicate) && !left->getType()->isPointerTy()) {
    return infix(signed_text(left), symbol_of(predicate), signed_text(right));
  }
  return infix(text(left), symbol_of(predicate), text(right));
}

Text Expressions::conversion(const CastInst& cast) {
  const Value* from = cast.getOperand(0);
  Type* type = cast.getType();
  switch (cast.getOpcode()) {
    case Instruction::Trunc:
      return wrapped(text(from), type);
    case Instruction::SExt:
      return wrapped(signed_text(from), type);
    case Instruction::FPToSI:
      return wrapped(applied(signed_name(type), text(from)), type);
    case Instruction::SIToFP:
      return applied(type_name(type), signed_text(from));
    case Instruction::PtrToAddr:
    case Instruction::PtrToInt:
      return type->isIntegerTy(64) ? address_number(from) : wrapped(address_number(from), type);
    case Instruction::IntToPtr:
      return applied("reinterpret_cast<" + type_of(&cast) + ">", text(from));
    case Instruction::BitCast:
      // A narrow number may have been promoted on the way.
      return applied("as_type<" + type_name(type) + ">",
                     room_for(type) < 32 ? applied(type_of(from), text(from)) : text(from));
    default:
      return applied(type_name(type), text(from));
  }
}

Text Expressions::compute(const Instruction& instruction) {
  const auto operand = [&](unsigned i) { return text(instruction.getOperand(i)); };
  if (isa<FenceInst>(instruction)) return fence(cast<FenceInst>(instruction));
  if (instruction.isAtomic()) return atomic(instruction);
  if (isa<FreezeInst>(instruction) ||
      (isa<ExtractValueInst>(instruction) && isa<AtomicCmpXchgInst>(instruction.getOperand(0)))) {
    return operand(0);
  }
  if (const auto* operation = dyn_cast<MemIntrinsic>(&instruction)) return copy_loop(*operation);
  if (const auto* called = dyn_cast<CallInst>(&instruction)) return call(*called);
  const bool scalars =
      is_scalar(instruction.getType()) && all_of(instruction.operands(), [](const Use& use) {
        return is_scalar(use->getType()) && !isa<ConstantExpr, Function>(use);
      });
  if (!scalars) return refuse(instruction, instruction.getOpcodeName());
  if (const auto* operation = dyn_cast<BinaryOperator>(&instruction)) return binary(*operation);
  if (const auto* cast = dyn_cast<CastInst>(&instruction)) return conversion(*cast);
  if (const auto* test = dyn_cast<CmpInst>(&instruction))
    return comparison(*test, test->getPredicate());
  switch (instruction.getOpcode()) {
    case Instruction::FNeg:
      return prefix("-", operand(0));
    case Instruction::Select:
      return selection(cast<SelectInst>(instruction));
    case Instruction::GetElementPtr: {
      const Text base =
          pointer_to(instruction.getOperand(0), element_name(pointees_.of(&instruction).element));
      return infix(base, "+", index(cast<GetElementPtrInst>(instruction)));
    }
    case Instruction::Load:
      return instruction.getType()->isPointerTy()
                 ? applied("reinterpret_cast<" + type_of(&instruction) + ">", accessed(instruction))
                 : accessed(instruction);
    case Instruction::Store: {
      const Value* value = instruction.getOperand(0);
      const Text stored = value->getType()->isPointerTy() ? address_number(value) : text(value);
      return {accessed(instruction).code + " = " + stored.code, Level::loose};
    }
    default:
      return refuse(instruction, instruction.getOpcodeName());
  }
}

Text Expressions::selection(const SelectInst& choice) {
  const Text condition = text(choice.getCondition());
  LLVMContext& context = choice.getContext();
  if (choice.getFalseValue() == ConstantInt::getFalse(context)) {
    return infix(condition, "&&", text(choice.getTrueValue()));
  }
  if (choice.getTrueValue() == ConstantInt::getTrue(context)) {
    return infix(condition, "||", text(choice.getFalseValue()));
  }
  return {condition.within(Level::unary) + " ? " + text(choice.getTrueValue()).within(Level::sum) +
              " : " + text(choice.getFalseValue()).within(Level::sum),
          Level::loose};
}

Text Expressions::refuse(const Instruction& at, StringRef what) const {
  state_.job.refuse(at, "it needs the operation '" + what.str() +
                            "', which Ingot cannot write in Metal\nCompute that another way.");
  return {};
}

}  // namespace ingot::apple
