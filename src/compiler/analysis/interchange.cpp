// Facts and specialised values only ever let LLVM simplify. That changes no result, except where
// the code leaves the compiler a choice, or shows the order in which threads run.

#include "compiler/analysis/interchange.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/ir.hpp"
#include "compiler/libm.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// The values that may be constant in some variant, or in some round of a loop that it unrolls.
class Foldable {
 public:
  /// With `arguments`, all that follows from the launch's arguments counts as constant.
  explicit Foldable(const Job& job, bool arguments = false) : job_(job), arguments_(arguments) {
    for (std::size_t before = ~0U; std::exchange(before, size()) != size();) {
      for (const Function& function : *job.module) {
        for (const Instruction& instruction : instructions(function)) visit(instruction);
      }
    }
  }

  [[nodiscard]] bool contains(const Value* value) const {
    return !isa<Instruction>(value) || values_.contains(value);
  }

 private:
  [[nodiscard]] std::size_t size() const { return values_.size() + holders_.size(); }

  /// An array stands for itself by the first load of its pointer.
  SmallVector<const Value*> objects_at(const Value* address) {
    SmallVector<const Value*> objects;
    getUnderlyingObjects(address, objects, nullptr, 0);
    for (const Value*& object : objects) {
      const auto* load = dyn_cast<LoadInst>(object);
      if (const auto offset = load == nullptr ? std::nullopt : place_in_block(*load))
        object = arrays_.try_emplace(*offset, load).first->second;
    }
    return objects;
  }

  [[nodiscard]] std::optional<std::uint64_t> place_in_block(const LoadInst& load) const {
    return offset_from(load.getPointerOperand(), job_.entry->getArg(0), load.getDataLayout());
  }

  bool may_hold_constants(const Value* address) {
    return any_of(objects_at(address), [&](const Value* object) {
      const auto* table = dyn_cast<GlobalVariable>(object);
      return holders_.contains(object) || object == job_.entry->getArg(0) ||
             (table != nullptr && table->isConstant());
    });
  }

  void visit(const Instruction& instruction) {
    if (const auto* store = dyn_cast<StoreInst>(&instruction)) {
      const Value* value = store->getValueOperand();
      if (contains(value) && !value->getType()->isIntegerTy(8))
        holders_.insert_range(objects_at(store->getPointerOperand()));
    } else if (const auto* fill = dyn_cast<MemIntrinsic>(&instruction)) {
      const auto* copy = dyn_cast<MemTransferInst>(fill);
      if (copy == nullptr || may_hold_constants(copy->getSource()))
        holders_.insert_range(objects_at(fill->getDest()));
    } else if (!contains(&instruction) && folds(instruction)) {
      values_.insert(&instruction);
    }
  }

  bool folds(const Instruction& instruction) {
    if (const auto* load = dyn_cast<LoadInst>(&instruction)) return folds(*load);
    const StringRef callee = callee_name(instruction);
    if (callee == primitive::range_index || callee == primitive::group_position) return false;
    if (is_libm(callee) && !arguments_) return false;
    const auto folded = [&](const Value* value) { return contains(value); };
    if (isa<PHINode>(instruction)) return any_of(instruction.operands(), folded);
    if (isa<SelectInst>(instruction)) return any_of(drop_begin(instruction.operands()), folded);
    if (all_of(instruction.operands(), folded)) return true;
    if (instruction.getType()->isFPOrFPVectorTy() || instruction.getOpcode() == Instruction::Add)
      return false;
    // An integer that turns out to be 0 may cancel a variable.
    return any_of(instruction.operands(), [&](const Value* value) {
      return values_.contains(value) && callee_name(*value) != primitive::group_size;
    });
  }

  bool folds(const LoadInst& load) {
    const auto offset = place_in_block(load);
    // Stores of bytes are not followed, or a flag would spoil the numbers beside it.
    if (!offset)
      return load.getType()->isIntegerTy(8) || may_hold_constants(load.getPointerOperand());
    if (arguments_) return !load.getType()->isPointerTy();
    const std::uint64_t end = *offset + load.getDataLayout().getTypeStoreSize(load.getType());
    const auto overlaps = [&](const auto& part) {
      return part.offset < end && *offset < part.offset + part.size;
    };
    return any_of(job_.result.counts, overlaps) ||
           any_of(job_.block.fields, [&](const Field& field) {
             return overlaps(field) &&
                    !is_contained({FieldKind::pointer, FieldKind::array, FieldKind::element},
                                  field.kind);
           });
  }

  const Job& job_;
  bool arguments_;
  DenseSet<const Value*> values_;
  DenseSet<const Value*> holders_;  ///< Memory in which one of those may be stored.
  DenseMap<std::uint64_t, const Value*> arrays_;
};

/// LLVM computes an inexact intrinsic with the host's libm, or rewrites it, where an argument is
/// constant. It leaves plain calls of libm alone. It also rounds the product in `a * b + c` if both
/// factors are constant.
bool rounds_differently(const IntrinsicInst& call, const Foldable& foldable) {
  const auto folds = [&](const Value* value) { return foldable.contains(value); };
  if (!is_inexact_intrinsic(call)) return all_of(drop_end(call.args()), folds);
  return any_of(call.args(), [&](const Value* x) { return !isa<Constant>(x) && folds(x); });
}

/// Whether pinning the specialised values might make `mark_common_maths` choose more calls.
bool may_gain_common_maths(const Job& job) {
  SmallVector<CallInst*> calls = all_of_kind<CallInst>(*job.entry);
  erase_if(calls, [](const CallInst* call) {
    return is_common_maths(*call) || (!is_libm(callee_name(*call)) && !is_inexact_intrinsic(*call));
  });
  if (calls.empty()) return false;
  const Foldable common(job, true);
  return any_of(calls, [&](const CallInst* call) { return common.contains(call); });
}

}  // namespace

bool behaves_alike(const Job& job) {
  const Analysis& result = job.result;
  const auto is_recursion = [](const Site& site) { return site.kind == FailureKind::recursion; };
  return !result.synchronizes && result.info.prints.empty() &&
         none_of(result.info.sites, is_recursion) &&
         calls_to(*job.module, primitive::known).empty();
}

bool rounds_alike(const Job& job) {
  const bool has_vector_maths = Traits(job.request.traits)[detail::TargetTrait::vector_bytes] != 0;
  if (has_vector_maths && !job.request.pins_data && may_gain_common_maths(job)) return false;
  SmallVector<const IntrinsicInst*> delicate;
  for (const Function& function : *job.module) {
    for (const Instruction& instruction : instructions(function)) {
      if (isa<FPMathOperator>(instruction) && instruction.getFastMathFlags().any()) return false;
      const auto* call = dyn_cast<IntrinsicInst>(&instruction);
      if (call != nullptr &&
          (call->getIntrinsicID() == Intrinsic::fmuladd || is_inexact_intrinsic(*call)))
        delicate.push_back(call);
    }
  }
  if (delicate.empty()) return true;
  const Foldable foldable(job);
  return none_of(delicate, [&](auto* call) { return rounds_differently(*call, foldable); });
}

}  // namespace ingot::compiler
