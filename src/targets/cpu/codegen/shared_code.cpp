#include "targets/cpu/codegen/shared_code.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include <map>

#include "compiler/ir.hpp"
#include "compiler/primitives.hpp"
#include "targets/cpu/codegen/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;
using Piece = SharedCode::Piece;

/// Whether `value` is a step from at most one vector that is cheaper to pass than its own.
bool is_light(const Instruction& value) {
  const auto differs = [](const Value* operand) {
    return operand->getType()->isVectorTy() && !isa<Constant>(operand) &&
           getSplatValue(operand) == nullptr;
  };
  if (!value.getType()->isVectorTy() || count_if(value.operand_values(), differs) > 1) return false;
  if (isa<InsertElementInst, ShuffleVectorInst>(value)) return none_of(value.operands(), differs);
  return isa<GetElementPtrInst, SExtInst, ZExtInst, ICmpInst>(value) ||
         (value.getOpcode() == Instruction::Add && value.getType()->isIntOrIntVectorTy(64));
}

/// Has the piece compute light values for itself, so that it takes scalars and narrow indices.
void take_in_operands(Instruction& user, Instruction& start, DenseMap<Value*, Value*>& copies,
                      int depth = 0) {
  constexpr int deepest = 5;
  for (Use& operand : user.operands()) {
    auto* value = dyn_cast<Instruction>(operand);
    if (value == nullptr || value->getFunction() == start.getFunction() || depth > deepest ||
        !is_light(*value)) {
      continue;
    }
    if (!copies.contains(value)) {
      Instruction* copy = value->clone();
      take_in_operands(*copy, start, copies, depth + 1);
      copy->insertBefore(start.getIterator());
      copies[value] = copy;
    }
    operand.set(copies[value]);
  }
}

/// Only the kernel's body can call a primitive, so it asks for positions on the piece's behalf.
void draw_border(const Piece& piece) {
  call_on_failure(*piece.code);
  for (CallInst* call : all_of_kind<CallInst>(*piece.code)) {
    if (is_contained({Role::constant, Role::range, Role::geometry}, role_of(*call)) &&
        all_of(call->args(), IsaPred<Constant>)) {
      call->moveBefore(piece.place->getIterator());
    }
  }
  DenseMap<Value*, Value*> copies;
  Instruction& start = *piece.code->getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  for (Instruction* instruction : all_of_kind<Instruction>(*piece.code)) {
    take_in_operands(*instruction, start, copies);
  }
}

/// A piece, as what must match and what may differ.
struct Pattern {
  Piece piece;
  std::vector<std::uintptr_t> form;
  SmallVector<Use*> inputs;

  explicit Pattern(const Piece& of) : piece(of) {
    DenseMap<const Value*, std::uintptr_t> numbers;
    for (const BasicBlock& block : *piece.code) {
      numbers.try_emplace(&block, numbers.size());
      for (const Instruction& value : block) numbers.try_emplace(&value, numbers.size());
    }
    for (Instruction& instruction : instructions(*piece.code)) {
      form.insert(form.end(), {instruction.getOpcode(), instruction.getRawSubclassOptionalData()});
      for (Use& operand : instruction.operands()) {
        if (numbers.contains(operand)) {
          form.push_back(numbers[operand]);
        } else if (isa<Function, UndefValue>(operand) ||
                   !canReplaceOperandWithVariable(&instruction, operand.getOperandNo())) {
          form.push_back(reinterpret_cast<std::uintptr_t>(operand.get()));
        } else {
          form.push_back(reinterpret_cast<std::uintptr_t>(operand->getType()));
          inputs.push_back(&operand);
        }
      }
      if (const auto* phi = dyn_cast<PHINode>(&instruction)) {
        for (const BasicBlock* from : phi->blocks()) form.push_back(numbers[from]);
      }
    }
  }

  /// For one of the same form: whether types, alignments, predicates and the like agree too.
  [[nodiscard]] bool matches(const Pattern& other) const {
    return equal(
        instructions(*piece.code), instructions(*other.piece.code),
        [](const Instruction& a, const Instruction& b) { return a.isSameOperationAs(&b); });
  }
};

Function& declare_beside(Function& caller, Type* result, ArrayRef<Value*> arguments) {
  const auto types = map_to_vector(arguments, [](const Value* value) { return value->getType(); });
  Function& function =
      *Function::Create(FunctionType::get(result, types, false), GlobalValue::InternalLinkage,
                        "shared", caller.getParent());
  // These say how wide the registers are, and so how vectors are passed.
  for (const Attribute& attribute : caller.getAttributes().getFnAttrs()) {
    if (attribute.isStringAttribute()) function.addFnAttr(attribute);
  }
  function.setDoesNotThrow();
  return function;
}

/// The n for which each constant of `column` is n times that of `unit`, as with the offsets of a
/// strided access's lanes; or null.
Constant* ratio_of(ArrayRef<Value*> column, ArrayRef<Value*> unit) {
  const auto is_number = [&](const Value* value) {
    return isa<ConstantInt>(value) && value->getType() == column.front()->getType();
  };
  const auto number = [](const Value* value) { return cast<ConstantInt>(value)->getValue(); };
  if (unit.empty() || !all_of(column, is_number) || !all_of(unit, is_number) ||
      number(unit.front()).isZero()) {
    return nullptr;
  }
  const APInt ratio = number(column.front()).sdiv(number(unit.front()));
  const auto agrees = [&](const Value* a, const Value* b) {
    return number(a) == ratio * number(b);
  };
  return equal(column, unit, agrees) ? ConstantInt::get(column.front()->getType(), ratio) : nullptr;
}

/// Makes a function of the first piece, with a parameter for each input that is not one constant in
/// all of them, and calls it in place of each.
SmallVector<CallInst*> merge(ArrayRef<Pattern> alike) {
  const Pattern& model = alike.front();
  std::map<SmallVector<Value*>, unsigned> columns;
  std::vector<SmallVector<Value*>> arguments(alike.size());
  SmallVector<std::tuple<Use*, unsigned, Constant*>> parameters;  // Each with a factor, or none.
  SmallVector<Value*> last_constants;
  for (std::size_t i = 0; i < model.inputs.size(); ++i) {
    const SmallVector<Value*> column(
        map_range(alike, [&](const Pattern& pattern) { return pattern.inputs[i]->get(); }));
    if (isa<Constant>(column.front()) && all_equal(column)) continue;
    if (Constant* factor = ratio_of(column, last_constants)) {
      parameters.emplace_back(model.inputs[i], columns.at(last_constants), factor);
      continue;
    }
    if (all_of(column, IsaPred<ConstantInt>)) last_constants = column;
    const auto [entry, fresh] = columns.try_emplace(column, columns.size());
    parameters.emplace_back(model.inputs[i], entry->second, nullptr);
    if (!fresh) continue;
    for (const auto [list, value] : zip(arguments, column)) list.push_back(value);
  }
  Type* result = cast<ReturnInst>(model.piece.code->back().getTerminator())->getNumOperands() == 0
                     ? Type::getVoidTy(model.piece.code->getContext())
                     : model.piece.place->getType();
  Function& function = declare_beside(*model.piece.place->getFunction(), result, arguments.front());
  function.splice(function.end(), model.piece.code);
  IRBuilder<> builder(&function.getEntryBlock().front());
  for (const auto [use, number, factor] : parameters) {
    Value* argument = function.getArg(number);
    use->set(factor == nullptr ? argument : builder.CreateMul(argument, factor));
  }
  for (Instruction& instruction : instructions(function)) {
    instruction.dropUnknownNonDebugMetadata(LLVMContext::MD_prof);
  }

  SmallVector<CallInst*> calls;
  for (const auto [pattern, list] : zip(alike, arguments)) {
    Instruction* place = pattern.piece.place;
    calls.push_back(IRBuilder<>(place).CreateCall(&function, list));
    if (result->isVoidTy()) {
      place->eraseFromParent();
    } else {
      place->setOperand(0, calls.back());
    }
  }
  return calls;
}

}  // namespace

SharedCode::~SharedCode() {
  for (const Piece& piece : pieces_) piece.code->eraseFromParent();
}

Value* SharedCode::add(IRBuilderBase& builder, function_ref<Value*()> emit) {
  if (open_) return emit();
  BasicBlock* from = builder.GetInsertBlock();
  Function* code = Function::Create(FunctionType::get(builder.getVoidTy(), false),
                                    GlobalValue::InternalLinkage, "", from->getModule());
  pieces_.push_back({code, nullptr});
  builder.SetInsertPoint(BasicBlock::Create(builder.getContext(), "", code));
  open_ = true;
  Value* result = emit();
  open_ = false;
  BasicBlock* last = builder.CreateRet(result)->getParent();
  if (last != &code->back()) last->moveAfter(&code->back());

  builder.SetInsertPoint(from);
  pieces_.back().place = builder.Insert(new FreezeInst(
      PoisonValue::get(result != nullptr ? result->getType() : builder.getInt1Ty())));
  return result != nullptr ? pieces_.back().place : nullptr;
}

void SharedCode::finish() {
  std::vector<std::vector<Pattern>> kinds;
  std::map<std::vector<std::uintptr_t>, SmallVector<std::size_t>> kinds_by_form;
  for (const Piece& piece : pieces_) {
    draw_border(piece);
    Pattern pattern(piece);
    SmallVector<std::size_t>& candidates = kinds_by_form[std::move(pattern.form)];
    const auto* kind =
        find_if(candidates, [&](std::size_t i) { return kinds[i].front().matches(pattern); });
    if (kind == candidates.end()) {
      kind = &candidates.emplace_back(kinds.size());
      kinds.emplace_back();
    }
    kinds[*kind].push_back(std::move(pattern));
  }
  SmallVector<CallInst*> staying;
  for (const std::vector<Pattern>& alike : kinds) {
    const SmallVector<CallInst*> calls = merge(alike);
    Function& function = *calls.front()->getCalledFunction();
    const auto is_primitive = [](const Instruction& i) { return role_of(i) != Role::none; };
    if (any_of(instructions(function), is_primitive)) {
      append_range(staying, calls);
    } else if (calls.size() > 1 && function.getInstructionCount() > 4) {
      function.addFnAttr(Attribute::NoInline);
    }
  }
  for (const Piece& piece : std::exchange(pieces_, {})) piece.code->eraseFromParent();
  for (CallInst* call : staying) {
    Function* function = call->getCalledFunction();
    InlineFunctionInfo info;
    InlineFunction(*call, info, false, nullptr, false);
    if (function->use_empty()) function->eraseFromParent();
  }
}

}  // namespace ingot::compiler
