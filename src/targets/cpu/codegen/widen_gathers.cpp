// Loads and stores whose lanes lie far apart. Few processors have gathers that beat a load for each
// lane, and a lane's address is mostly cheaper to compute again than to take out of a vector.

#include "targets/cpu/codegen/host.hpp"
#include "targets/cpu/codegen/widener.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr int deepest = 8;

/// An index that was read from memory which no thread writes can be read again.
bool is_repeatable(const Instruction& instruction) {
  return isa<GetElementPtrInst, SExtInst, ZExtInst, TruncInst>(instruction) ||
         (instruction.hasMetadata(LLVMContext::MD_invariant_load) &&
          instruction.getType()->isIntegerTy()) ||
         is_contained({Instruction::Add, Instruction::Sub, Instruction::Mul, Instruction::Shl,
                       Instruction::Or, Instruction::And},
                      instruction.getOpcode());
}

bool is_scalar(const LaneShape& shape) { return shape.is_affine() && !shape.guarded; }

/// How many elements of vectors it takes to compute one lane of `value`.
unsigned elements_in(const Value* value, const LanePlan& plan, int depth = 0) {
  if (is_scalar(plan.shape(value))) return 0;
  const auto& instruction = cast<Instruction>(*value);
  if (depth == deepest || !is_repeatable(instruction)) return 1;
  unsigned elements = 0;
  for (const Value* operand : instruction.operands())
    elements += elements_in(operand, plan, depth + 1);
  return elements;
}

/// What depends on no vector is mostly the same at each trip of a loop, and an address's last steps
/// are part of the access.
bool is_cheaper_by_lane(const Instruction& instruction, const LanePlan& plan) {
  if (!is_repeatable(instruction)) return false;
  const unsigned elements = elements_in(&instruction, plan);
  return elements == 0 ||
         (elements == 1 && isa<GetElementPtrInst, SExtInst, ZExtInst>(instruction));
}

}  // namespace

bool needs_elements(const Value& pointer, const LanePlan& plan) {
  return elements_in(&pointer, plan) > 0;
}

Value* Widener::address_in_lane(Value* value, unsigned lane, int depth) {
  if (is_scalar(plan_.shape(value))) return value_in_lane(value, builder_.getInt64(lane));
  const auto& instruction = cast<Instruction>(*value);
  if (depth == deepest || !is_cheaper_by_lane(instruction, plan_))
    return builder_.CreateExtractElement(vector_of(value), lane);
  Instruction* copy = instruction.clone();
  for (Use& operand : copy->operands()) operand.set(address_in_lane(operand, lane, depth + 1));
  return builder_.Insert(copy);
}

/// Under a mask, LLVM would make a branch for every lane. That is slow to compile, and no faster
/// than a loop.
Value* Widener::access_apart(Instruction& access) {
  ++distant_accesses_;
  Value* pointer = getLoadStorePointerOperand(&access);
  auto* store = dyn_cast<StoreInst>(&access);
  Type* type = wide(getLoadStoreType(&access));
  if (is_one_gather(access)) {
    const Align alignment = getLoadStoreAlignment(&access);
    CallInst* made =
        store == nullptr
            ? builder_.CreateMaskedGather(type, recompute(pointer), alignment, to_booleans(mask_))
            : builder_.CreateMaskedScatter(vector_of(store->getValueOperand()), recompute(pointer),
                                           alignment, to_booleans(mask_));
    made->setAAMetadata(access.getAAMetadata());
    return store == nullptr ? made : nullptr;
  }

  const LaneShape shape = plan_.shape(pointer);
  const auto unrolled = [&] {
    Value* lanes = store == nullptr ? PoisonValue::get(type) : vector_of(store->getValueOperand());
    for (unsigned lane = 0; lane < width_; ++lane) {
      Value* address =
          shape.is_affine()
              ? builder_.CreatePtrAdd(base_of(pointer), builder_.getInt64(shape.stride * lane))
              : address_in_lane(pointer, lane);
      Instruction* copy = access.clone();
      copy->setOperand(store == nullptr ? 0 : 1, address);
      if (store != nullptr) copy->setOperand(0, builder_.CreateExtractElement(lanes, lane));
      builder_.Insert(copy);
      if (store == nullptr) lanes = builder_.CreateInsertElement(lanes, copy, lane);
    }
    return store == nullptr ? lanes : nullptr;
  };
  Value* full = builder_.CreateICmpEQ(mask_, Constant::getAllOnesValue(mask_->getType()));
  return choose(builder_.CreateAnd(full, guard_of(pointer)), unrolled,
                [&] { return emit_per_lane(access); });
}

bool is_one_gather(const Instruction& access) {
  return cpu::host().has_fast_gathers &&
         access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access)) >= 4;
}

}  // namespace ingot::compiler
