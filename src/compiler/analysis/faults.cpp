// A CPU's thread can survive a kernel's fault only with the signal unblocked, and to learn its mask
// costs a good part of a small launch. This finds the kernels that need not ask: those that touch
// only their own variables at fixed places, and elements of views at indices that were checked.
// The kernels of Ingot's array operations are taken at their word, since the host has checked their
// operands. A function of the user's that one of them calls is not.

#include "compiler/analysis/faults.hpp"

#include <llvm/Analysis/Loads.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "abi/loan.hpp"
#include "compiler/ir.hpp"
#include "compiler/primitives.hpp"
#include "compiler/source_place.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;
using namespace llvm::PatternMatch;

/// The proof is quadratic, and a larger kernel outweighs a system call.
constexpr unsigned most_instructions = 5000;

class Proof {
 public:
  explicit Proof(const Job& job)
      : job_(job), layout_(job.module->getDataLayout()), dominators_(*job.entry) {}

  [[nodiscard]] bool holds_for(Instruction& step) const {
    if (isa<GetElementPtrInst, IntToPtrInst>(step)) {
      // Ingot's code must not go through an address that the user's has made.
      return !any_of(
                 step.users(),
                 [](const User* user) { return is_all_library_code(*cast<Instruction>(user)); }) ||
             is_all_library_code(step) || offset_from(&step, job_.entry->getArg(0), layout_);
    }
    return is_harmless(step) || is_all_library_code(step);
  }

  [[nodiscard]] bool reads_checked_element(LoadInst& load) const {
    const std::uint64_t bytes = layout_.getTypeStoreSize(load.getType());
    return is_checked_element(load, load.getPointerOperand(), bytes) ||
           is_checked_in_container(load, bytes);
  }

 private:
  [[nodiscard]] bool is_harmless(Instruction& step) const {
    if (step.isIntDivRem()) return job_.request.options.bounds_checks;
    if (isa<LoadInst, StoreInst>(step)) {
      return is_there(step, getLoadStorePointerOperand(&step), getLoadStoreType(&step),
                      getLoadStoreAlignment(&step));
    }
    if (auto* update = dyn_cast<AtomicRMWInst>(&step)) {
      return is_there(step, update->getPointerOperand(), update->getType(), update->getAlign());
    }
    if (isa<UnreachableInst>(step)) {
      return step.getPrevNode() != nullptr && role_of(*step.getPrevNode()) == Role::failure;
    }
    if (const auto* call = dyn_cast<CallInst>(&step)) {
      const Function* callee = call->getCalledFunction();
      return callee != nullptr && callee->isDeclaration() &&
             (role_of(*call) == Role::failure ||
              (!call->doesNotReturn() && none_of(call->args(), [](const Use& use) {
                return use->getType()->isPointerTy();
              })));
    }
    return !step.mayReadOrWriteMemory();
  }

  /// Where in the block `value` is read from.
  [[nodiscard]] std::optional<std::uint64_t> source_of(const Value* value) const {
    const auto* load = dyn_cast<LoadInst>(value);
    if (load == nullptr || layout_.getTypeStoreSize(load->getType()) != sizeof(Index))
      return std::nullopt;
    return offset_from(load->getPointerOperand(), job_.entry->getArg(0), layout_);
  }

  [[nodiscard]] bool is_there(const Instruction& access, Value* pointer, Type* type,
                              Align alignment) const {
    const std::uint64_t bytes = layout_.getTypeStoreSize(type);
    if (const auto offset = offset_from(pointer, job_.entry->getArg(0), layout_)) {
      return *offset < job_.block.size && bytes <= job_.block.size - *offset;
    }
    const Value* object = getUnderlyingObject(pointer);
    if (isa<AllocaInst>(object) || (isa<GlobalVariable>(object) && isa<LoadInst>(access))) {
      return isDereferenceableAndAlignedPointer(pointer, type, alignment, layout_);
    }
    // A vector instruction may insist on more alignment than a view has.
    return job_.request.options.bounds_checks && alignment <= sizeof(Index) &&
           is_checked_element(access, pointer, bytes);
  }

  [[nodiscard]] bool is_checked_element(const Instruction& access, Value* pointer,
                                        std::uint64_t bytes) const {
    SmallMapVector<Value*, APInt, 4> terms;
    APInt inside(64, 0);
    const std::optional<std::uint64_t> source = start_of(pointer, terms, inside);
    const auto view = find_if(job_.result.pointers,
                              [&](const PointerSlot& slot) { return slot.offset == source; });
    if (view == job_.result.pointers.end() || view->view_rank == 0 || view->doubtful) return false;
    // A file that does not tell an element's size never takes `data()`, so steps have that size.
    std::uint64_t element = view->element_bytes;
    for (const auto& [term, scale] : terms) {
      if (element == 0 && !multiple_of(term)) element = scale.getZExtValue();
    }
    if (element == 0) element = std::min<std::uint64_t>(bytes, sizeof(Index));
    if (inside.uge(element) || bytes > element - inside.getZExtValue()) return false;
    SmallVector<Value*> indices(view->view_rank, nullptr);
    for (const auto& [term, scale] : terms) {
      // A constant index may have been merged with the element's size.
      if (const auto multiple = multiple_of(term)) {
        const std::uint64_t step = multiple->second * scale.getZExtValue();
        if (step % element != 0 || !take(multiple->first, number(step / element), *view, indices))
          return false;
      } else if (scale != element || !split(term, *view, indices)) {
        return false;
      }
    }
    return all_of(enumerate(indices), [&](const auto& dimension) {
      const Value* index = dimension.value();
      return is_checked(access, index != nullptr ? index : number(0),
                        view->offset + ((1 + dimension.index()) * sizeof(Index)));
    });
  }

  /// The same for a vector or a span in the block.
  [[nodiscard]] bool is_checked_in_container(LoadInst& load, std::uint64_t bytes) const {
    if (!job_.result.loan || !job_.result.loan->borrows()) return false;
    const abi::loan::Plan& plan = *job_.result.loan;
    SmallMapVector<Value*, APInt, 4> terms;
    APInt inside(64, 0);
    const std::optional<std::uint64_t> source = start_of(load.getPointerOperand(), terms, inside);
    const auto& members = plan.regions.front().members;
    const auto member = find_if(members, [&](const abi::loan::Member& candidate) {
      return source && std::cmp_equal(candidate.offset, *source) && candidate.conditions.empty() &&
             is_contained({abi::loan::Kind::range, abi::loan::Kind::counted}, candidate.kind) &&
             candidate.extent != 0 && candidate.target != abi::loan::no_target;
    });
    if (member == members.end() || terms.size() != 1) return false;
    const auto count = std::ranges::find(plan.counts, source, &abi::loan::Count::begin);
    const std::uint64_t element = plan.regions[member->target].element_bytes;
    return terms.front().second == element && inside.ult(element) &&
           bytes <= element - inside.getZExtValue() &&
           is_checked(load, terms.front().first,
                      count != plan.counts.end() ? count->to : member->offset + member->extent);
  }

  /// Where in the block the pointer that `pointer` is an offset from lies.
  [[nodiscard]] std::optional<std::uint64_t> start_of(Value* pointer,
                                                      SmallMapVector<Value*, APInt, 4>& terms,
                                                      APInt& inside) const {
    while (auto* step = dyn_cast<GEPOperator>(pointer)) {
      if (!step->collectOffset(layout_, 64, terms, inside)) return std::nullopt;
      pointer = step->getPointerOperand();
    }
    return source_of(pointer);
  }

  [[nodiscard]] Value* number(std::uint64_t value) const {
    return ConstantInt::get(Type::getInt64Ty(job_.entry->getContext()), value);
  }

  /// Reads `value` as a number in the block times a constant.
  [[nodiscard]] std::optional<std::pair<Value*, std::uint64_t>> multiple_of(Value* value) const {
    Value* base = value;
    std::uint64_t factor = 1;
    if (match(value, m_Shl(m_Value(base), m_ConstantInt(factor)))) {
      factor = std::uint64_t{1} << (factor % 64);
    } else if (!match(value, m_Mul(m_Value(base), m_ConstantInt(factor)))) {
      base = value;
    }
    if (!source_of(base)) return std::nullopt;
    return std::pair(base, factor);
  }

  /// Notes the index of the dimension that has this stride, unless that has one already.
  bool take(const Value* stride, Value* index, const PointerSlot& view,
            SmallVector<Value*>& indices) const {
    for (auto [dimension, found] : enumerate(indices)) {
      if (found == nullptr &&
          source_of(stride) == view.offset + ((1 + view.view_rank + dimension) * sizeof(Index))) {
        found = index;
        return true;
      }
    }
    return false;
  }

  /// Reads `offset` as a sum of an index times a stride for each of some dimensions.
  bool split(Value* offset, const PointerSlot& view, SmallVector<Value*>& indices) const {
    if (const auto multiple = multiple_of(offset)) {
      return take(multiple->first, number(multiple->second), view, indices);
    }
    Value* a = nullptr;
    Value* b = nullptr;
    if (match(offset, m_Add(m_Value(a), m_Value(b)))) {
      return split(a, view, indices) && split(b, view, indices);
    }
    return match(offset, m_Mul(m_Value(a), m_Value(b))) &&
           (take(a, b, view, indices) || take(b, a, view, indices));
  }

  /// Whether every way to `access` has found `index` below the extent at that place in the block.
  [[nodiscard]] bool is_checked(const Instruction& access, const Value* index,
                                std::uint64_t place) const {
    const BasicBlock* block = access.getParent();
    for (const DomTreeNode* node = dominators_.getNode(block); node != nullptr;
         node = node->getIDom()) {
      const auto* branch = dyn_cast<BranchInst>(node->getBlock()->getTerminator());
      const auto* test = branch != nullptr && branch->isConditional()
                             ? dyn_cast<ICmpInst>(branch->getCondition())
                             : nullptr;
      if (test == nullptr) continue;
      for (const Value* extent : test->operands()) {
        if (source_of(extent) != place) continue;
        for (const unsigned side : {0U, 1U}) {
          if (dominators_.dominates({node->getBlock(), branch->getSuccessor(side)}, block) &&
              isImpliedCondition(test, ICmpInst::ICMP_ULT, index, extent, layout_, side == 0) ==
                  true) {
            return true;
          }
        }
      }
    }
    return false;
  }

  const Job& job_;
  const DataLayout& layout_;
  DominatorTree dominators_;
};

}  // namespace

bool may_fault(const Job& job) {
  // Metal code has a unit of no library, and no trace of who wrote what.
  if (job.request.unit->library == nullptr || job.result.blind_access != BlindAccess::none ||
      job.result.reach || job.entry->getInstructionCount() > most_instructions) {
    return true;
  }
  const Proof proof(job);
  return !all_of(instructions(*job.entry),
                 [&](Instruction& step) { return proof.holds_for(step); });
}

void mark_checked_loads(Job& job) {
  if (!job.request.options.bounds_checks || job.entry->getInstructionCount() > most_instructions)
    return;
  const Proof proof(job);
  for (LoadInst* load : all_of_kind<LoadInst>(*job.entry)) {
    if (proof.reads_checked_element(*load))
      load->setMetadata(checked_metadata, MDNode::get(load->getContext(), {}));
  }
}

}  // namespace ingot::compiler
