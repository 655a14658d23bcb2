// Finds the mistake of a sum, a count or a scratch variable that all threads share: they read one
// place, and write to it what differs from thread to thread. Other races are not looked for.

#include <llvm/IR/Dominators.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/analysis/borrowed_accesses.hpp"
#include "compiler/ir.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;
using namespace llvm::PatternMatch;

constexpr int most_depth = 24;

/// What a value depends on, in rising order.
enum class Source : std::uint8_t {
  launch,    ///< It is the same in all threads.
  position,  ///< Threads along some axis each have their own.
  anything,
};

class Sources {
 public:
  explicit Sources(const DenseSet<const Value*>& written) : written_(written) {}

  Source of(const Value* value, int depth = 0) {
    const auto* step = dyn_cast<Instruction>(value);
    if (step == nullptr) return Source::launch;
    if (const auto known = known_.find(step); known != known_.end()) return known->second;
    const Source source = depth < most_depth ? find(*step, depth) : Source::anything;
    return known_[step] = source;
  }

 private:
  Source find(const Instruction& step, int depth) {
    const StringRef callee = callee_name(step);
    if (callee == primitive::group_size || callee == primitive::group_count) return Source::launch;
    if (role_of(callee) == Role::geometry || callee == primitive::range_index)
      return Source::position;
    const auto* load = dyn_cast<LoadInst>(&step);
    if (isa<PHINode, AllocaInst>(step) ||
        (load != nullptr ? !load->isSimple() || written_.contains(load->getPointerOperand())
                         : step.mayReadOrWriteMemory())) {
      return Source::anything;
    }
    Source source = Source::launch;
    for (const Value* operand : step.operands()) source = std::max(source, of(operand, depth + 1));
    const bool folds =
        load != nullptr || step.isIntDivRem() ||
        is_contained({Instruction::And, Instruction::LShr, Instruction::AShr}, step.getOpcode());
    return source == Source::position && folds ? Source::anything : source;
  }

  const DenseSet<const Value*>& written_;
  DenseMap<const Value*, Source> known_;
};

/// Whether `condition` may be `truth` for one thread alone, as `i == 0` or `i >= n - 1` may.
bool singles_out(const Value* condition, bool truth, Sources& sources) {
  const Value* a = nullptr;
  const Value* b = nullptr;
  if (truth ? match(condition, m_LogicalAnd(m_Value(a), m_Value(b)))
            : match(condition, m_LogicalOr(m_Value(a), m_Value(b)))) {
    return singles_out(a, truth, sources) || singles_out(b, truth, sources);
  }
  const auto* test = dyn_cast<ICmpInst>(condition);
  if (test == nullptr || sources.of(test) != Source::position) return false;
  CmpInst::Predicate relation = truth ? test->getPredicate() : test->getInversePredicate();
  const Value* limit = test->getOperand(1);
  if (sources.of(limit) != Source::launch) {
    limit = test->getOperand(0);
    relation = CmpInst::getSwappedPredicate(relation);
  }
  return relation == CmpInst::ICMP_EQ ||
         ((ICmpInst::isGT(relation) || ICmpInst::isGE(relation)) && !isa<Constant>(limit) &&
          sources.of(limit) == Source::launch);
}

bool is_for_one_thread(const BasicBlock* block, const DominatorTree& dominators, Sources& sources) {
  for (const DomTreeNode* node = dominators.getNode(block)->getIDom(); node != nullptr;
       node = node->getIDom()) {
    const Instruction* end = node->getBlock()->getTerminator();
    for (unsigned side = 0; end->getNumSuccessors() > 1 && side < end->getNumSuccessors(); ++side) {
      if (!dominators.dominates({node->getBlock(), end->getSuccessor(side)}, block)) continue;
      const Value* condition = end->getOperand(0);
      if (isa<SwitchInst>(end) ? side > 0 && sources.of(condition) == Source::position
                               : singles_out(condition, side == 0, sources)) {
        return true;
      }
    }
  }
  return false;
}

/// Whether threads may take turns, as they do behind a lock.
bool orders_threads(const Instruction& step) {
  if (const auto* update = dyn_cast<AtomicRMWInst>(&step))
    return update->getOperation() == AtomicRMWInst::Xchg;
  if (const auto* load = dyn_cast<LoadInst>(&step)) return isAcquireOrStronger(load->getOrdering());
  return isa<AtomicCmpXchgInst, FenceInst>(step) || callee_name(step) == primitive::fence;
}

}  // namespace

std::map<std::uint32_t, const Instruction*> find_races(Function& entry,
                                                       ArrayRef<BorrowedAccess> accesses) {
  DenseSet<const Value*> read;
  DenseSet<const Value*> written;
  for (const BorrowedAccess& access : accesses) {
    if (isa<LoadInst, StoreInst>(access.instruction) && !access.instruction->isAtomic())
      (access.writes ? written : read).insert(access.pointer);
  }
  std::map<std::uint32_t, const Instruction*> races;
  if (written.empty() || any_of(instructions(entry), orders_threads)) return races;
  const DominatorTree dominators(entry);
  Sources sources(written);
  for (const BorrowedAccess& access : accesses) {
    const auto* store = dyn_cast<StoreInst>(access.instruction);
    if (store != nullptr && !store->isAtomic() && !access.doubtful &&
        read.contains(access.pointer) && sources.of(access.pointer) == Source::launch &&
        sources.of(store->getValueOperand()) != Source::launch &&
        !is_for_one_thread(store->getParent(), dominators, sources)) {
      races.try_emplace(access.region, store);
    }
  }
  return races;
}

}  // namespace ingot::compiler
