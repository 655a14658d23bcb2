// Tells a launch which of the host's memory the kernel can reach, and which it can write. A pointer
// that the kernel only looks at, as `size()` does, is not followed.

#include <llvm/Analysis/ValueTracking.h>

#include <numeric>
#include <set>

#include "abi/launch.hpp"
#include "compiler/analysis/borrowed_accesses.hpp"
#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"
#include "compiler/source_place.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;
using abi::loan::Kind, abi::loan::Member, abi::loan::no_target;
using Use = abi::loan::Region;

std::uint64_t grain_of(const BorrowedAccess& write) {
  const auto size = static_cast<std::uint64_t>(write.bytes.size);
  if (const auto* store = dyn_cast<StoreInst>(write.instruction))
    return std::gcd(size, store->getAlign().value());
  if (const auto* fill = dyn_cast<MemIntrinsic>(write.instruction))
    return std::gcd(size, fill->getDestAlign().valueOrOne().value());
  return size;
}

/// That of a literal, a function, a virtual table, a variable or the heap.
bool stores_own_address(const Origins& origins, const Instruction& write) {
  const auto* store = dyn_cast<StoreInst>(&write);
  if (store == nullptr || !store->getValueOperand()->getType()->isPointerTy() ||
      origins.of(store->getPointerOperand()).size() != 1) {
    return false;
  }
  SmallVector<const Value*> values;
  getUnderlyingObjects(store->getValueOperand(), values, nullptr, 0);
  return any_of(values, [](const Value* value) {
    return isa<GlobalValue, ConstantExpr, AllocaInst, Argument>(value) ||
           callee_name(*value) == primitive::heap_allocate;
  });
}

class Planner {
 public:
  explicit Planner(Job& job) : job_(job), origins_(*job.entry), regions_(origins_.regions()) {
    uses_[0];
  }

  void note_accesses() {
    const std::vector<BorrowedAccess> accesses = borrowed_accesses(origins_);
    for (const BorrowedAccess& access : accesses) {
      Use& use = uses_[access.region];
      const Regions::Region& region = regions_[access.region];
      const auto [first, step] = access.bytes.at;
      const bool outside = step == 0 && access.bytes.size < Bytes::any_size &&
                           (first < 0 || first + access.bytes.size > region.type->size);
      use.overruns |= outside && !region.is_sequence && !access.doubtful;
      use.is_base |=
          region.type->is_base && (outside || step != 0 || access.bytes.size >= Bytes::any_size);
      use.guarded |= origins_.may_be(access.pointer, Origins::Kind::unknown);
      if (!access.writes) continue;
      use.writes = true;
      use.grain = static_cast<std::uint8_t>(std::gcd(use.grain, grain_of(access)));
      use.takes_pointers |=
          any_of(regions_.pointers_in(access.region, access.bytes), [&](const Regions::Hit& hit) {
            return !hit.member->owns() && (hit.certain || access.bytes.at.blurred());
          });
      if (changed_container(origins_, access).member != nullptr) {
        use.unsafe = true;
      } else if (!access.doubtful && stores_own_address(origins_, *access.instruction)) {
        use.own_address = source_place(*access.instruction);
      }
    }
    for (const Race& race : find_races(*job_.entry, accesses)) {
      if (race.certain) uses_[race.write->region].race = compiler::describe(race, regions_);
    }
  }

  /// An address must mean the same wherever it is stored, compared or tested.
  void note_addresses() {
    for (const Origins::Access& access : origins_.accesses()) {
      if (!access.escapes) continue;
      for (const auto& place : origins_.borrowed_in(access.pointer)) {
        if (regions_[place.region].is_slot) uses_[place.region];
      }
    }
    for (const Instruction& step : instructions(*job_.entry)) {
      if (callee_name(step) == primitive::reaches) {
        for (const auto& place : origins_.borrowed_in(step.getOperand(1)))
          uses_[place.region].guarded = true;
      } else if (isa<ICmpInst>(step) || step.getOpcode() == Instruction::Sub) {
        note_pair(step.getOperand(0), step.getOperand(1));
      }
    }
  }

  /// An array outlives the launch. Ingot's reductions pass their results through threadgroup
  /// memory.
  void note_lost_addresses() {
    for (const StoreInst* store : all_of_kind<StoreInst>(*job_.entry)) {
      const Value* holder = store->getPointerOperand();
      const bool lasts =
          origins_.only(holder, Origins::Kind::slot) ||
          (origins_.only(holder, Origins::Kind::threadgroup) && is_all_library_code(*store));
      if (!lasts || !origins_.borrowed_in(holder).empty()) continue;
      for (const auto& place : origins_.borrowed_in(store->getValueOperand())) {
        const auto use = uses_.find(place.region);
        if (!place.doubtful && use != uses_.end()) use->second.lost_address = source_place(*store);
      }
    }
  }

  /// A pointer that the analysis lost may lead to any region that was exposed, and on from there.
  void note_the_unseen() {
    const bool everything = job_.request.borrowing == Borrowing::everything;
    const BlindAccess blind = everything ? BlindAccess::writes : job_.result.blind_access;
    if (blind == BlindAccess::none) return;
    SetVector<std::uint32_t> open(origins_.exposed_regions().begin(),
                                  origins_.exposed_regions().end());
    if (everything || is_contained(origins_.exposed(), job_.entry->getArg(0))) open.insert(0);
    for (std::size_t i = 0; i < open.size(); ++i) {
      const HostType& type = *regions_[open[i]].type;
      for (const HostMember& member : type.members) {
        if (open[i] != 0 || member.borrows() || member.kind == Kind::code)
          open.insert(regions_.behind(open[i], member));
      }
      if (open[i] == 0 || regions_[open[i]].via->kind == Kind::code) continue;
      Use& use = uses_[open[i]];
      use.guarded = true;
      use.is_base = type.is_base;
      if (blind != BlindAccess::writes) continue;
      use.writes = true;
      use.unsafe = use.takes_pointers = !type.members.empty();
      use.grain = static_cast<std::uint8_t>(std::gcd(use.grain, type.alignment));
    }
  }

  /// Any link may be the only way to a node, and any may lead back to a head.
  void note_links() {
    for (const std::uint32_t region : make_first_range(uses_)) {
      for (const HostMember& member : regions_[region].type->members) {
        if (member.is_link) regions_.behind(region, member);
      }
    }
  }

  std::vector<Use> finish() {
    for (const auto& [region, use] : uses_) numbers_.emplace(region, numbers_.size());
    std::vector<Use> plan;
    for (auto& [region, use] : uses_) {
      describe(regions_[region], use);
      plan.push_back(std::move(use));
    }
    for (bool changed = true; std::exchange(changed, false);) {
      for (Use& use : plan) {
        for (const Member& member : use.members) {
          if (member.target == no_target) continue;
          const Use& below = plan[member.target];
          changed |= below.inspected && !std::exchange(use.inspected, true);
          changed |=
              (below.writes || below.leads_to_writes) && !std::exchange(use.leads_to_writes, true);
        }
      }
    }
    return plan;
  }

 private:
  /// A bare pointer stays the host's, so it could not equal the address of a copy.
  void note_bare(const Value* pointer) {
    for (const Origins::Object& object : origins_.of(pointer)) {
      const auto is_here = [&](const PointerSlot& slot) { return slot.offset == object.offset; };
      if (object.kind == Origins::Kind::slot && !object.doubtful &&
          none_of(job_.result.pointers, is_here))
        job_.result.pointers.push_back({object.offset, false, false, 0, 0});
    }
  }

  void note_pair(const Value* left, const Value* right) {
    const auto regions_of = [&](const Value* value) {
      std::set<std::uint32_t> found;
      if (!value->getType()->isPointerTy() && !isa<PtrToIntOperator>(value)) return found;
      for (const auto& place : origins_.borrowed_in(value)) found.insert(place.region);
      return found;
    };
    std::set<std::uint32_t> both = regions_of(left);
    std::set<std::uint32_t> others = regions_of(right);
    if (both.empty() != others.empty()) {
      const Value* bare = both.empty() ? left : right;
      if (const auto* number = dyn_cast<PtrToIntOperator>(bare)) bare = number->getPointerOperand();
      if (bare->getType()->isPointerTy()) note_bare(bare);
      return;
    }
    both.merge(others);
    if (both.size() == 1 ||
        none_of(both, [&](std::uint32_t region) { return regions_[region].via->borrows(); }))
      return;
    for (const std::uint32_t region : both) uses_[region];
  }

  /// Whether the launch has to look up the code that the member leads to.
  [[nodiscard]] bool needs_code(const Regions::Region& region, const HostMember& member) const {
    if (region.children.contains(&member))
      return job_.result.wants_host_code || !member.key.empty();
    // A `std::function` in the block has its function compiled in, but not its target's type.
    return region.via == nullptr && !member.key.empty() &&
           any_of(job_.result.pointers, [&](const PointerSlot& slot) {
             return std::cmp_greater_equal(slot.offset, member.offset + member.header) &&
                    std::cmp_less(slot.offset, member.offset);
           });
  }

  void describe(const Regions::Region& region, Use& use) const {
    const HostType& type = *region.type;
    use.element_bytes = type.size;
    use.alignment = type.alignment;
    use.name = region.name;
    use.inspected = use.guarded || use.unsafe || use.overruns || !use.race.empty() ||
                    !use.own_address.empty() || !use.lost_address.empty() ||
                    (use.writes && !type.members.empty());
    for (const HostMember& source : type.members) {
      Member member = source;
      const auto child = region.children.find(&source);
      const auto number =
          child == region.children.end() ? numbers_.end() : numbers_.find(child->second);
      const bool calls = member.kind == Kind::code && needs_code(region, source);
      if (number != numbers_.end()) member.target = number->second;
      member.is_called = calls;
      if (member.target == no_target && !calls &&
          !(member.owns() ? use.unsafe : use.takes_pointers))
        continue;
      const bool tells_class = calls && type.is_base && &source == &type.members.front();
      use.is_base |= tells_class;
      if (tells_class && !use.unsafe) continue;
      use.inspected |= calls || (member.target != no_target && !member.owns());
      use.members.push_back(std::move(member));
    }
    use.inspected |= use.is_base;
    if (!use.is_base) return;
    use.derived = regions_.derived_from(type);
    use.alignment = abi::block_alignment;
  }

  Job& job_;
  Origins origins_;
  Regions& regions_;
  std::map<std::uint32_t, Use> uses_;
  std::map<std::uint32_t, std::uint32_t> numbers_;
};

}  // namespace

void plan_loan(Job& job) {
  for (const HostMember& member : HostType::of(*job.entry).members) {
    if (member.kind == Kind::code || job.is_export()) continue;
    plan_of(job).names.push_back({static_cast<std::uint64_t>(member.offset), member.name,
                                  member.container, member.kind == Kind::bare});
  }
  if (!job.entry->hasMetadata(borrows_metadata)) return;
  Planner planner(job);
  planner.note_accesses();
  planner.note_addresses();
  planner.note_lost_addresses();
  planner.note_the_unseen();
  planner.note_links();
  plan_of(job).regions = planner.finish();
}

}  // namespace ingot::compiler
