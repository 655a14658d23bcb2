// Finds the mistake of a sum, a count or a scratch variable that all threads share: they read one
// place, and write to it what differs from thread to thread. Other races are not looked for.

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/analysis/borrowed_accesses.hpp"
#include "compiler/ir.hpp"
#include "compiler/primitives.hpp"
#include "compiler/source_place.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;
using namespace llvm::PatternMatch;

constexpr int most_depth = 24;

/// What a value depends on, in rising order.
enum class Source : std::uint8_t {
  launch,    ///< It is the same in all threads.
  counter,   ///< Of a loop, which starts alike in all.
  position,  ///< Threads along some axis each have their own.
  anything,
};

/// Where a loop's number or pointer starts, and what it steps by; or nulls.
std::pair<const Value*, const Value*> as_counter(const Instruction& step) {
  const auto* phi = dyn_cast<PHINode>(&step);
  for (unsigned side = 0; phi != nullptr && phi->getNumIncomingValues() == 2 && side < 2; ++side) {
    const Value* stride = nullptr;
    if (match(phi->getIncomingValue(side),
              m_CombineOr(m_c_Add(m_Specific(phi), m_Value(stride)),
                          m_PtrAdd(m_Specific(phi), m_Value(stride))))) {
      return {phi->getIncomingValue(1 - side), stride};
    }
  }
  return {};
}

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
    if (const auto [start, stride] = as_counter(step); start != nullptr)
      return std::max({Source::counter, of(start, depth + 1), of(stride, depth + 1)});
    const auto* load = dyn_cast<LoadInst>(&step);
    if (isa<PHINode, AllocaInst>(step) ||
        (load != nullptr ? !load->isSimple() || written_.contains(load->getPointerOperand())
                         : step.mayReadOrWriteMemory())) {
      return Source::anything;
    }
    Source source = Source::launch;
    for (const Value* operand : step.operands()) source = std::max(source, of(operand, depth + 1));
    // LLVM writes the narrowing of an index to an `int` as a mask, or as shifts.
    const bool narrows =
        (step.getType()->isIntegerTy(64) &&
         match(&step,
               m_And(m_Value(), m_SpecificInt_ICMP(ICmpInst::ICMP_UGE, APInt(64, INT32_MAX))))) ||
        match(&step, m_AShr(m_Shl(m_Value(), m_SpecificInt(32)), m_SpecificInt(32)));
    const bool folds =
        load != nullptr || step.isIntDivRem() ||
        (!narrows &&
         is_contained({Instruction::And, Instruction::LShr, Instruction::AShr}, step.getOpcode()));
    return source != Source::launch && folds ? Source::anything : source;
  }

  const DenseSet<const Value*>& written_;
  DenseMap<const Value*, Source> known_;
};

/// Whether `condition` may be `truth` for one thread alone, as `i == 0` or `i >= n - 1` may.
bool singles_out(const Value* condition, bool truth, Sources& sources) {
  const Value* a = nullptr;
  const Value* b = nullptr;
  if (match(condition, m_LogicalOp(m_Value(a), m_Value(b)))) {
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
  const bool is_first = (ICmpInst::isLT(relation) && match(limit, m_One())) ||
                        (ICmpInst::isLE(relation) && match(limit, m_Zero()));
  return relation == CmpInst::ICMP_EQ || is_first ||
         ((ICmpInst::isGT(relation) || ICmpInst::isGE(relation)) && !isa<Constant>(limit) &&
          sources.of(limit) == Source::launch);
}

using Guard = std::pair<const Instruction*, unsigned>;

bool fails_otherwise(const Instruction& branch, unsigned side) {
  return isa<BranchInst>(branch) &&
         isa<UnreachableInst>(branch.getSuccessor(1 - side)->getTerminator());
}

/// The branches that every way to `block` leaves by one side, apart from checks.
SmallVector<Guard> guards_of(const BasicBlock* block, const DominatorTree& dominators) {
  SmallVector<Guard> guards;
  for (const DomTreeNode* node = dominators.getNode(block)->getIDom(); node != nullptr;
       node = node->getIDom()) {
    const Instruction* end = node->getBlock()->getTerminator();
    for (unsigned side = 0; end->getNumSuccessors() > 1 && side < end->getNumSuccessors(); ++side) {
      if (dominators.dominates({node->getBlock(), end->getSuccessor(side)}, block) &&
          !fails_otherwise(*end, side))
        guards.emplace_back(end, side);
    }
  }
  return guards;
}

/// Whether all threads go through the same values, in the loops around `block`.
bool sweeps(const Value* value, const BasicBlock& block, const LoopInfo& loops, Sources& sources,
            int depth = 0) {
  constexpr int deepest = 6;
  const auto* step = dyn_cast<Instruction>(value);
  if (sources.of(value) == Source::launch) return true;
  if (depth == deepest || step->mayReadOrWriteMemory() || isa<CallInst, AllocaInst>(step))
    return false;
  const auto inner = [&](const Value* operand) {
    return sweeps(operand, block, loops, sources, depth + 1);
  };
  if (!isa<PHINode>(step)) return all_of(step->operand_values(), inner);
  const auto [start, stride] = as_counter(*step);
  return start != nullptr && loops.isLoopHeader(step->getParent()) &&
         loops.getLoopFor(step->getParent())->contains(&block) && inner(start) && inner(stride);
}

/// For a write to one place: nothing if its guards may leave it to one thread.
std::optional<Race> as_race(const BorrowedAccess& write, ArrayRef<Guard> guards, Sources& sources) {
  Race race{&write};
  for (const auto [end, side] : guards) {
    const Value* condition = end->getOperand(0);
    const Source source = sources.of(condition);
    if (isa<SwitchInst>(end) ? source == Source::position
                             : singles_out(condition, side == 0, sources))
      return std::nullopt;
    const auto* test = dyn_cast<ICmpInst>(condition);
    const bool leaves_one_out = source == Source::position && test != nullptr && test->isEquality();
    race.certain &= source != Source::launch && !leaves_one_out;
    race.first_thread += leaves_one_out ? 1 : 0;
  }
  return race;
}

/// Whether threads may take turns, as they do behind a lock.
bool orders_threads(const Instruction& step) {
  if (const auto* update = dyn_cast<AtomicRMWInst>(&step))
    return update->getOperation() == AtomicRMWInst::Xchg;
  if (const auto* load = dyn_cast<LoadInst>(&step)) return isAcquireOrStronger(load->getOrdering());
  return isa<AtomicCmpXchgInst, FenceInst>(step) || callee_name(step) == primitive::fence;
}

}  // namespace

std::vector<Race> find_races(Function& entry, ArrayRef<BorrowedAccess> accesses) {
  DenseSet<const Value*> read;
  DenseSet<const Value*> written;
  std::multimap<std::uint32_t, Bytes> read_bytes;
  for (const BorrowedAccess& access : accesses) {
    if (!isa<LoadInst, StoreInst>(access.instruction) || access.instruction->isAtomic()) continue;
    (access.writes ? written : read).insert(access.pointer);
    if (!access.writes) read_bytes.emplace(access.region, access.bytes);
  }
  std::vector<Race> races;
  if (written.empty() || any_of(instructions(entry), orders_threads)) return races;
  const DominatorTree dominators(entry);
  const LoopInfo loops(dominators);
  Sources sources(written);
  for (const BorrowedAccess& access : accesses) {
    const auto* store = dyn_cast<StoreInst>(access.instruction);
    if (store == nullptr || store->isAtomic() || access.doubtful ||
        !sweeps(access.pointer, *store->getParent(), loops, sources) ||
        sweeps(store->getValueOperand(), *store->getParent(), loops, sources)) {
      continue;
    }
    const SmallVector<Guard> guards = guards_of(store->getParent(), dominators);
    if (sources.of(access.pointer) == Source::launch) {
      const auto race =
          read.contains(access.pointer) ? as_race(access, guards, sources) : std::nullopt;
      if (race) races.push_back(*race);
    } else if (all_of(guards,
                      [&](const Guard& guard) {
                        return sweeps(guard.first->getOperand(0), *store->getParent(), loops,
                                      sources);
                      }) &&
               any_of(make_range(read_bytes.equal_range(access.region)),
                      [&](const auto& other) { return other.second.may_overlap(access.bytes); })) {
      races.push_back({&access, guards.empty()});
    }
  }
  return races;
}

std::string describe(const Race& race, const Regions& regions) {
  const Regions::Region& region = regions[race.write->region];
  std::string field;
  for (const auto& [offset, name] : region.type->fields) {
    if (!region.is_sequence && offset <= race.write->bytes.at.first) field = name;
  }
  return "every thread updates '" + abi::loan::joined_names(region.name, field) +
         "', which is a data race, in " + source_place(*race.write->instruction) +
         ".\n  Use parallel_reduce for a sum or a maximum, or else an atomic. If it is scratch "
         "space, declare it inside the kernel";
}

}  // namespace ingot::compiler
