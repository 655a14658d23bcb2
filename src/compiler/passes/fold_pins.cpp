// Replaces loads of specialised values and of pinned function pointers by constants. Unrolling
// uncovers more such loads, so the pipeline repeats this until it finds none.

#include <llvm/Analysis/ConstantFolding.h>

#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr const char* folded_metadata = "ingot.folded";

/// The ABI packs small structs into integers, so a load may cover pinned and other bytes alike.
bool fold_data(LoadInst& load, std::uint64_t offset, const std::vector<PinnedData>& pins) {
  const DataLayout& layout = load.getDataLayout();
  Type* type = load.getType();
  if (type->isAggregateType() || load.hasMetadata(folded_metadata)) return false;
  const auto size = static_cast<unsigned>(layout.getTypeStoreSize(type));
  APInt known(size * 8, 0);
  APInt value(size * 8, 0);
  for (const PinnedData& pin : pins) {
    const std::uint64_t last = std::min(offset + size, pin.offset + pin.bytes.size());
    for (std::uint64_t at = std::max<std::uint64_t>(offset, pin.offset); at < last; ++at) {
      const auto bit = static_cast<unsigned>(at - offset) * 8;
      known |= APInt(size * 8, pin.bits) << bit;
      value |= APInt(size * 8, static_cast<unsigned char>(pin.bytes[at - pin.offset])) << bit;
    }
  }
  if (known.isZero()) return false;
  IRBuilder<> builder(&load);
  if (known.isAllOnes()) {
    replace(load, ConstantFoldLoadFromConst(builder.getInt(value), type, layout));
    return true;
  }
  LoadInst* raw = builder.CreateAlignedLoad(builder.getIntNTy(size * 8), load.getPointerOperand(),
                                            load.getAlign());
  raw->setMetadata(folded_metadata, MDNode::get(load.getContext(), {}));
  Value* merged = builder.CreateOr(builder.CreateAnd(raw, ~known), value);
  replace(load, builder.CreateBitOrPointerCast(merged, type));
  return true;
}

bool fold_function(LoadInst& load, const Job& job) {
  for (const auto [pin, function] : zip(job.request.functions, job.pinned)) {
    const Value* holder = holder_of(pin, job);
    if (holder == nullptr || function == nullptr || !load.getType()->isPointerTy() ||
        offset_from(load.getPointerOperand(), holder, load.getDataLayout()) != pin.offset) {
      continue;
    }
    replace(load, function);
    return true;
  }
  return false;
}

}  // namespace

Value* holder_of(const PinnedFunction& pin, const Job& job) {
  if (pin.unit == nullptr) return job.entry->getArg(0);
  const auto ordinal = static_cast<std::uint32_t>(find(job.units, pin.unit) - job.units.begin());
  return job.module->getGlobalVariable(host_variable_name(ordinal, pin.global));
}

bool fold_pins(Job& job) {
  if (job.request.data.empty() && job.request.functions.empty()) return false;
  bool changed = false;
  for (LoadInst* load : all_of_kind<LoadInst>(*job.entry)) {
    const auto offset =
        offset_from(load->getPointerOperand(), job.entry->getArg(0), load->getDataLayout());
    changed |= (offset && fold_data(*load, *offset, job.request.data)) || fold_function(*load, job);
  }
  return changed;
}

}  // namespace ingot::compiler
