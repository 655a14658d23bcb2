// LLVM's types do not tell a bit-field from the spare bits beside it, nor which member of a union
// is alive. Pinning such bits would make equal values look different. So the plugin marks them as
// doubtful, and this asks for those that the kernel still uses once the certain ones are folded.
// Unions come last, since a tag that says they are empty may itself be doubtful.

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/DemandedBits.h>
#include <llvm/IR/Dominators.h>

#include <map>

#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// For each byte of the block, its bits that are used and not pinned.
std::map<std::uint64_t, std::uint8_t> used_bits(const Job& job) {
  Function& entry = *job.entry;
  AssumptionCache assumptions(entry);
  DominatorTree dominators(entry);
  DemandedBits demanded(entry, assumptions, dominators);
  std::map<std::uint64_t, std::uint8_t> used;
  for (LoadInst* load : all_of_kind<LoadInst>(entry)) {
    const DataLayout& layout = load->getDataLayout();
    const auto offset = offset_from(load->getPointerOperand(), entry.getArg(0), layout);
    Type* type = load->getType();
    if (!offset || type->isPointerTy() || type->isAggregateType()) continue;
    const auto size = static_cast<unsigned>(layout.getTypeStoreSize(type));
    const APInt bits = type->isIntegerTy() ? demanded.getDemandedBits(load).zext(size * 8)
                                           : APInt::getAllOnes(size * 8);
    for (unsigned i = 0; i < size; ++i) used[*offset + i] |= bits.extractBitsAsZExtValue(8, i * 8);
  }
  for (const PinnedData& pin : job.request.data) {
    for (std::size_t i = 0; i < pin.bytes.size(); ++i) used[pin.offset + i] &= ~pin.bits;
  }
  return used;
}

}  // namespace

void want_used_bits(Job& job) {
  constexpr std::array kinds{FieldKind::specialized_bits, FieldKind::specialized_union};
  const auto is_doubtful = [&](const Field& field) { return is_contained(kinds, field.kind); };
  if (!job.request.pins_data || none_of(job.block.fields, is_doubtful)) return;
  std::map<std::uint64_t, std::uint8_t> used = used_bits(job);
  for (const FieldKind kind : kinds) {
    for (const Field& field : job.block.fields) {
      if (field.kind != kind) continue;
      for (std::uint32_t at = field.offset; at < field.offset + field.size; ++at) {
        if (used[at] != 0) job.result.wanted_data.push_back({at, 1, used[at]});
      }
    }
    if (!job.result.complete()) return;
  }
}

}  // namespace ingot::compiler
