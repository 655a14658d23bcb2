#include "compiler/analysis/borrowed_accesses.hpp"

#include "compiler/ir.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

std::int64_t size_of(const Instruction& access) {
  if (const auto* operation = dyn_cast<MemIntrinsic>(&access)) {
    return static_cast<std::int64_t>(std::min<std::uint64_t>(
        constant_argument(*operation, 2).value_or(Bytes::any_size), Bytes::any_size));
  }
  if (isa<CallBase>(access)) return Bytes::any_size;
  Type* type = isa<LoadInst, StoreInst>(access) ? getLoadStoreType(&access)
                                                : access.getOperand(1)->getType();
  return static_cast<std::int64_t>(access.getDataLayout().getTypeStoreSize(type));
}

}  // namespace

std::vector<BorrowedAccess> borrowed_accesses(const Origins& origins) {
  std::vector<BorrowedAccess> found;
  for (const Origins::Access& access : origins.accesses()) {
    if (access.escapes) continue;
    for (const auto& [region, at, doubtful] : origins.borrowed_in(access.pointer)) {
      found.push_back({access.instruction, access.pointer, access.writes, region,
                       Bytes{at, size_of(*access.instruction)}, doubtful});
    }
  }
  return found;
}

ChangedContainer changed_container(Origins& origins, const BorrowedAccess& access) {
  const auto* store = dyn_cast<StoreInst>(access.instruction);
  const Type* stored = store == nullptr ? nullptr : store->getValueOperand()->getType();
  const bool is_word = stored != nullptr && (stored->isPointerTy() || stored->isIntegerTy(64));
  if (!access.writes || (!is_word && !isa<MemIntrinsic>(access.instruction))) return {};

  const Regions& regions = origins.regions();
  const Regions::Region& region = regions[access.region];
  const std::int64_t step = access.bytes.at.step;
  const bool exact = step == 0 || (region.is_sequence && step % region.type->size == 0);
  const bool alone = !access.doubtful && all_of(origins.of(access.pointer), [](const auto& object) {
    return object.kind == Origins::Kind::slot || object.kind == Origins::Kind::borrowed;
  });
  for (const Regions::Hit& hit : regions.headers_in(access.region, access.bytes)) {
    const HostMember& member = *hit.member;
    if (!member.owns() || (!hit.certain && !access.bytes.at.blurred())) continue;
    // Another alternative or class may have plain data in the same place.
    const bool proved = alone && hit.certain && member.conditions.empty() &&
                        (exact || (is_word && stored->isPointerTy()));
    if (member.kind != abi::loan::Kind::listed) return {&member, proved};
    if (any_of(regions.pointers_in(access.region, access.bytes),
               [&](const Regions::Hit& word) { return word.member == &member; }))
      return {&member, proved && is_word};
  }
  return {};
}

}  // namespace ingot::compiler
