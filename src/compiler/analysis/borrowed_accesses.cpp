#include "compiler/analysis/borrowed_accesses.hpp"

#include <numeric>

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

/// The container of which these bytes say whether a `std::optional` or a `std::variant` has it.
const HostMember* decided_by(const Regions::Region& region, const Bytes& bytes) {
  const std::int64_t element = region.is_sequence ? region.type->size : 0;
  const auto is_tag = [](const abi::loan::Condition& test) { return test.size != 0; };
  const auto is_here = [&](const abi::loan::Condition& test) {
    return bytes.may_overlap(
        {{test.offset, std::gcd(element, test.stride)}, static_cast<std::int64_t>(test.size)});
  };
  const auto found = find_if(region.type->members, [&](const HostMember& member) {
    return member.owns() && member.borrows() && all_of(member.conditions, is_tag) &&
           any_of(member.conditions, is_here);
  });
  return bytes.size > word_bytes || found == region.type->members.end() ? nullptr : &*found;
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
  const Regions& regions = origins.regions();
  const Regions::Region& region = regions[access.region];
  if (!access.writes || region.type->members.empty()) return {};
  const std::int64_t step = access.bytes.at.step;
  const bool exact = step == 0 || (region.is_sequence && step % region.type->size == 0);
  const bool alone = !access.doubtful && all_of(origins.of(access.pointer), [](const auto& object) {
    return object.kind == Origins::Kind::slot || object.kind == Origins::Kind::borrowed;
  });
  if (const HostMember* member = exact && alone ? decided_by(region, access.bytes) : nullptr)
    return {member, true};
  if (!is_word && !isa<MemIntrinsic>(access.instruction)) return {};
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
