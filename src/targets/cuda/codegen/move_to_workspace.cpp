// Moves a thread's largest variables to the launch's workspace, in device memory.
//
// NVIDIA's driver reserves a kernel's local memory for every thread that the GPU can hold, however
// few are launched, and keeps it: 500 KiB each would be 129 GiB on an H100. A workspace has room
// only for the groups that run together, and goes back to the pool. Local memory is faster, since
// it interleaves the lanes, so what is small enough stays there.

#include <llvm/IR/IntrinsicInst.h>

#include "compiler/ir.hpp"
#include "compiler/primitives.hpp"
#include "runtime/memory/workspace.hpp"
#include "targets/cuda/codegen/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// With this much the driver takes about a quarter of an 8 GiB card.
constexpr std::uint64_t most_local_bytes = 32 * 1024;

std::uint64_t bytes_of(const AllocaInst* variable) {
  return variable->getAllocationSize(variable->getDataLayout()).value_or(TypeSize::getZero());
}

/// The room that it takes to align a variable further than a workspace is.
std::uint64_t slack_of(const AllocaInst* variable) {
  return std::max(variable->getAlign().value(), runtime::workspace_alignment) -
         runtime::workspace_alignment;
}

bool has_variables(Function& function) {
  return any_of(instructions(function), [](const Instruction& instruction) {
    const auto* call = dyn_cast<CallInst>(&instruction);
    Function* callee = call == nullptr ? nullptr : call->getCalledFunction();
    return isa<AllocaInst>(instruction) || (callee != nullptr && has_variables(*callee));
  });
}

}  // namespace

std::uint64_t local_bytes(Module& module) {
  std::uint64_t bytes = 0;
  for (Function& function : module) {
    for (const AllocaInst* variable : all_of_kind<AllocaInst>(function))
      bytes += bytes_of(variable);
  }
  return bytes;
}

std::uint64_t move_to_workspace(Function& entry, std::uint64_t block_size) {
  Module& module = *entry.getParent();
  if (local_bytes(module) <= most_local_bytes) return 0;
  for (Function& function : module) {
    if (has_variables(function)) function.removeFnAttr(Attribute::NoInline);
  }
  flatten(entry);
  keep_only(module, {&entry});

  SmallVector<AllocaInst*> variables = all_of_kind<AllocaInst>(entry);
  std::ranges::sort(variables, [](auto* a, auto* b) { return bytes_of(a) > bytes_of(b); });
  SmallVector<std::pair<AllocaInst*, std::uint64_t>> offsets;
  std::uint64_t size = 0;
  std::uint64_t staying = local_bytes(module);
  for (AllocaInst* variable : variables) {
    if (staying <= most_local_bytes) break;
    const std::uint64_t offset = alignTo(size, runtime::workspace_alignment);
    offsets.emplace_back(variable, offset);
    size = offset + slack_of(variable) + bytes_of(variable);
    staying -= bytes_of(variable);
  }
  size = alignTo(size, runtime::workspace_alignment);

  IRBuilder<> builder(&entry.getEntryBlock().front());
  Value* number = emit_call(builder, primitive::thread_in_turn, builder.getInt64Ty());
  Value* own = builder.CreateInBoundsPtrAdd(
      entry.getArg(0), builder.CreateAdd(builder.CreateMul(number, builder.getInt64(size)),
                                         builder.getInt64(runtime::workspace_start(block_size))));
  SmallVector<Value*> addresses;
  for (const auto [variable, offset] : offsets) {
    const std::uint64_t alignment = variable->getAlign().value();
    Value* address =
        builder.CreateInBoundsPtrAdd(own, builder.getInt64(offset + slack_of(variable)));
    if (alignment > runtime::workspace_alignment) {
      address = builder.CreateIntrinsic(builder.getPtrTy(), Intrinsic::ptrmask,
                                        {address, builder.getInt64(0 - alignment)});
    }
    addresses.push_back(address);
  }
  for (const auto [variable, address] : zip(make_first_range(offsets), addresses)) {
    for (User* user : make_early_inc_range(variable->users())) {
      if (auto* marker = dyn_cast<LifetimeIntrinsic>(user)) marker->eraseFromParent();
    }
    replace(*variable, address);
  }
  return size;
}

}  // namespace ingot::compiler
