// Keeps a kernel inside what it borrows. It may change elements, but not the containers themselves,
// whose memory the host's allocator gave out. And a subscript of a C array must stay in the object.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/analysis/borrowed_accesses.hpp"
#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"
#include "compiler/source_place.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr const char* way_out =
    "Give it its size before the launch, and assign to its elements. A container that the kernel "
    "makes itself may grow";

std::string resizing(const Regions::Region& region, const HostMember& member) {
  const std::string name = abi::loan::joined_names(region.element_name(), member.name);
  return "it resizes or replaces '" + name + "', which it borrows from the host";
}

/// A class that lists its own memory may store the pointer that it has already.
void fail_if_changed(StoreInst& store, const std::string& message) {
  IRBuilder<> builder(&store);
  Value* value = store.getValueOperand();
  Value* old =
      builder.CreateAlignedLoad(value->getType(), store.getPointerOperand(), store.getAlign());
  fail_if(builder.CreateICmpNE(old, value), store, FailureKind::assertion, message);
}

void fail_in_later_threads(const Race& race, const std::string& message, int rank) {
  Instruction& write = *race.write->instruction;
  IRBuilder<> builder(&write);
  Value* later =
      builder.CreateICmpUGT(emit_position(builder, rank, 0), builder.getInt64(race.first_thread));
  for (const int axis : {1, 2})
    later = builder.CreateOr(later, builder.CreateIsNotNull(emit_position(builder, rank, axis)));
  fail_if(later, write, FailureKind::assertion, message);
}

void check_subscript(const Origins& origins, const Regions& regions, const BorrowedAccess& access) {
  Value* root = getUnderlyingObject(access.pointer, 0);
  const auto places = origins.borrowed_in(root);
  if (access.bytes.at.exact() || access.bytes.size >= Bytes::any_size || !isa<LoadInst>(root) ||
      places.size() != 1 || !places.front().at.exact() || origins.of(root).size() != 1) {
    return;
  }
  const Regions::Region& region = regions[places.front().region];
  if (region.is_sequence || region.type->is_base) return;
  IRBuilder<> builder(access.instruction);
  const auto number = [&](Value* pointer) {
    return builder.CreatePtrToInt(pointer, builder.getInt64Ty());
  };
  Value* offset = builder.CreateAdd(builder.CreateSub(number(access.pointer), number(root)),
                                    builder.getInt64(places.front().at.first));
  const std::int64_t unit = std::max(access.bytes.at.step, access.bytes.size);
  const std::int64_t room = std::max<std::int64_t>(region.type->size - access.bytes.size + 1, 0);
  Instruction* failure = SplitBlockAndInsertIfThen(
      builder.CreateICmpUGE(offset, builder.getInt64(room)), access.instruction, true);
  builder.SetInsertPoint(failure);
  builder.SetCurrentDebugLocation(access.instruction->getDebugLoc());
  failure->setDebugLoc(access.instruction->getDebugLoc());
  fail_instead(*failure, FailureKind::bounds, ConstantPointerNull::get(builder.getPtrTy()),
               builder.CreateSDiv(offset, builder.getInt64(unit)),
               builder.getInt64(region.type->size / unit));
}

}  // namespace

void guard_borrowed(Job& job) {
  Origins origins(*job.entry);
  const Regions& regions = origins.regions();
  std::vector<std::pair<WeakVH, std::string>> doomed;
  SmallPtrSet<const Value*, 16> checked;
  const std::vector<BorrowedAccess> accesses = borrowed_accesses(origins);
  for (const Race& race : find_races(*job.entry, accesses)) {
    if (!race.certain) fail_in_later_threads(race, describe(race, regions), job.request.rank);
  }
  for (const BorrowedAccess& access : accesses) {
    if (job.request.options.bounds_checks && !access.bytes.at.exact() &&
        (isa<MemIntrinsic>(access.instruction) || checked.insert(access.instruction).second)) {
      check_subscript(origins, regions, access);
    }
    const auto [member, proved] = changed_container(origins, access);
    if (member == nullptr || !proved) continue;
    const std::string message = resizing(regions[access.region], *member);
    if (member->kind == abi::loan::Kind::listed && member->conditions.empty()) {
      fail_if_changed(*cast<StoreInst>(access.instruction), message + ". " + way_out);
    } else if (follows_a_guess(*access.instruction)) {
      doomed.emplace_back(access.instruction, message + ". " + way_out);
    } else {
      job.refuse(*access.instruction, message + "\n" + way_out + ".");
    }
  }
  job.stop_if_refused();
  for (const auto& [at, message] : doomed) {
    if (at != nullptr) fail_instead(*cast<Instruction>(at), FailureKind::assertion, message);
  }
  removeUnreachableBlocks(*job.entry);
  describe_primitives(*job.module);
}

}  // namespace ingot::compiler
