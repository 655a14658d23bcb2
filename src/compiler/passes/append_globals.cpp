// A variable that a kernel reads is copied to the end of the argument block at each launch, so the
// kernel sees its value at that moment. Needs: no writes to such variables or to the block.
// Leaves: a block that LLVM knows to be constant.

#include "abi/launch.hpp"
#include "compiler/analysis/host_types.hpp"
#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/source_place.hpp"

namespace ingot::compiler {

using namespace llvm;

void append_globals(Job& job) {
  constexpr std::uint64_t most_bytes = std::uint64_t{1} << 30U;
  Argument* block = job.entry->getArg(0);
  const auto patch = [&](const Value* holder, std::uint64_t offset) {
    for (const NumberedPin& pin : job.numbered) {
      if (pin.holder != holder) continue;
      job.result.patches.push_back({static_cast<std::uint32_t>(offset + pin.offset), pin.number});
    }
  };
  patch(block, 0);
  for (GlobalVariable& variable : make_early_inc_range(job.module->globals())) {
    const std::optional<Place> place = host_place(variable);
    if (!place) continue;
    const BlockLayout layout = BlockLayout::of(variable);
    const std::string name = readable(original_name(variable));
    const Align alignment =
        std::min(variable.getAlign().value_or(Align(16)), Align(abi::block_alignment));
    const std::uint64_t offset = job.extend_block(layout.size, alignment);
    if (job.block.size > most_bytes) {
      throw CompileError("cannot compile kernel '" + job.request.name + "': with '" + name +
                         "' it would copy " + std::to_string(job.block.size) +
                         " bytes of global variables at each launch, and the limit is 1 GiB. Keep "
                         "the data in an Array.");
    }
    for (Field field : layout.fields) {
      field.offset += static_cast<std::uint32_t>(offset);
      job.block.fields.push_back(field);
    }
    job.result.globals.push_back(
        {*place,
         {static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(layout.size)},
         name});
    patch(&variable, offset);
    add_to_block_type(*job.entry, HostType::of(variable), static_cast<std::int64_t>(offset),
                      variable_name(variable));
    replace_global(variable, *job.entry, [&](IRBuilderBase& builder) {
      return builder.CreateInBoundsPtrAdd(block, builder.getInt64(offset));
    });
  }
  job.extend_block(0, Align(1));
  block->addAttr(Attribute::ReadOnly);
}

}  // namespace ingot::compiler
