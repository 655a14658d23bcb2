// Lists the parts of the block that a launch has to look at: the pointers that the kernel uses, and
// the integers about which there is something to know.

#include <llvm/IR/IntrinsicInst.h>

#include <map>

#include "compiler/analysis/origins.hpp"
#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/stray_pointers.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// More than this would make finding a variant slow.
constexpr std::size_t most_integers = 128;

void list_pointers(Job& job) {
  const Origins origins(*job.entry, job.block.fields);
  std::map<std::uint32_t, PointerSlot> slots;
  const auto add = [&](std::uint32_t offset, bool writes, bool in_union) {
    if (any_of(job.result.patches, [&](const Patch& patch) { return patch.offset == offset; }))
      return;
    slots.try_emplace(offset, PointerSlot{offset, false, in_union}).first->second.writes |= writes;
  };
  std::optional<bool>
      lost;  // Whether an access through an unknown pointer writes, if there is one.
  for (const Origins::Access& access : origins.accesses()) {
    for (const Origins::Object& object : origins.of(access.pointer)) {
      if (object.kind == Origins::Kind::slot) add(object.offset, access.writes, object.in_union);
      if (object.kind == Origins::Kind::unknown && !access.escapes)
        lost = lost.value_or(false) || access.writes;
    }
  }
  // A pointer whose way was lost may be any of the block's.
  for (const Field& field : job.block.fields) {
    if (!lost || (field.kind != FieldKind::pointer && field.kind != FieldKind::union_pointer))
      continue;
    add(field.offset, *lost, true);
  }
  for (const auto& [offset, slot] : slots) job.result.pointers.push_back(slot);
  if (any_of(job.result.pointers, [](const PointerSlot& slot) { return slot.in_union; })) {
    job.result.info.sites.push_back({FailureKind::assertion, stray_message, ""});
    job.result.places.emplace_back();
  }
}

/// Whether `value`, perhaps widened or moved by a constant, bounds something.
bool is_a_limit(const Value& value, int depth = 0) {
  return depth < 3 && any_of(
                          value.users(),
                          [&](const User* user) {
                            if (isa<ICmpInst>(user)) return !isa<Constant>(user->getOperand(1));
                            const bool moved =
                                isa<AddOperator>(user) && isa<Constant>(user->getOperand(1));
                            return (moved || isa<CastInst, MinMaxIntrinsic>(user)) &&
                                   is_a_limit(*user, depth + 1);
                          });
}

void list_integers(Job& job) {
  std::map<std::uint32_t, std::uint32_t> read;  // Offset to size.
  std::map<std::uint32_t, std::uint32_t> limits;
  for (const LoadInst* load : all_of_kind<LoadInst>(*job.entry)) {
    const auto offset =
        offset_from(load->getPointerOperand(), job.entry->getArg(0), load->getDataLayout());
    if (!offset || (!load->getType()->isIntegerTy(64) && !load->getType()->isIntegerTy(32)))
      continue;
    const std::uint32_t size = load->getType()->getIntegerBitWidth() / 8;
    read[static_cast<std::uint32_t>(*offset)] = size;
    if (is_a_limit(*load)) limits[static_cast<std::uint32_t>(*offset)] = size;
  }
  Analysis& result = job.result;
  for (const Field& field : job.block.fields) {
    limits.erase(field.offset);
    if (!read.contains(field.offset) || result.extents.size() >= most_integers) continue;
    if (field.kind == FieldKind::extent) result.extents.push_back(field.offset);
    if (field.kind != FieldKind::stride) continue;
    const bool last = &field == &job.block.fields.back() || (&field + 1)->kind != FieldKind::stride;
    result.strides.push_back({field.offset, last});
  }
  for (const auto [offset, size] : limits) {
    if (result.counts.size() < most_integers) result.counts.push_back({offset, size});
  }
}

}  // namespace

void describe_block(Job& job) {
  list_pointers(job);
  list_integers(job);
}

}  // namespace ingot::compiler
