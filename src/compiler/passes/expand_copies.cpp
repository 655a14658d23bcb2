// Makes a short copy or fill word by word. Each word can then be one vector access for all the
// CPU's lanes, or part of one wide, read-only load on the GPU.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr std::uint64_t long_copy = 64;
/// Beyond this, the words of neighbouring structs are too far apart for one vector access.
constexpr std::uint64_t short_copy = 8;

/// Whether `pointer` is into a variable that is also used piece by piece. Copied word by word, it
/// may stay in registers, or have its lanes interleaved.
bool is_taken_apart(const Value* pointer) {
  const auto* variable = dyn_cast<AllocaInst>(getUnderlyingObject(pointer));
  SmallVector<const User*> users;
  if (variable != nullptr) append_range(users, variable->users());
  while (!users.empty()) {
    const User* user = users.pop_back_val();
    if (isa<GetElementPtrInst>(user)) {
      append_range(users, user->users());
    } else if (!isa<MemIntrinsic, LifetimeIntrinsic>(user)) {
      return true;
    }
  }
  return false;
}

void expand(MemIntrinsic& operation, std::uint64_t most_words) {
  const auto length = constant_argument(operation, 2);
  const auto* copy = dyn_cast<MemTransferInst>(&operation);
  const Align to = operation.getDestAlign().valueOrOne();
  const Align from = copy == nullptr ? to : copy->getSourceAlign().valueOrOne();
  if (!length || operation.isVolatile()) return;
  const std::uint64_t word = commonAlignment(std::min({to, from, Align(8)}), *length).value();
  if (*length > most_words * word) return;

  IRBuilder<> builder(&operation);
  Type* type = builder.getIntNTy(word * 8);
  const auto at = [&](Value* start, std::uint64_t i) {
    return builder.CreateConstInBoundsGEP1_64(type, start, i);
  };
  const auto read = [&](std::uint64_t i) -> Value* {
    if (copy != nullptr) {
      return builder.CreateAlignedLoad(type, at(copy->getRawSource(), i),
                                       commonAlignment(from, i * word));
    }
    return builder.CreateMul(builder.CreateZExt(operation.getArgOperand(1), type),
                             builder.getInt(APInt::getSplat(word * 8, APInt(8, 1))));
  };
  SmallVector<Value*> words;
  for (std::uint64_t i = 0; i < *length / word; ++i) words.push_back(read(i));
  for (const auto [i, value] : enumerate(words)) {
    builder.CreateAlignedStore(value, at(operation.getRawDest(), i), commonAlignment(to, i * word));
  }
  operation.eraseFromParent();
}

}  // namespace

void expand_copies(Function& function) {
  for (MemIntrinsic* operation : all_of_kind<MemIntrinsic>(function)) expand(*operation, long_copy);
}

void expand_short_copies(Function& function) {
  for (MemIntrinsic* operation : all_of_kind<MemIntrinsic>(function)) {
    const auto* copy = dyn_cast<MemTransferInst>(operation);
    const bool apart = is_taken_apart(operation->getRawDest()) ||
                       (copy != nullptr && is_taken_apart(copy->getRawSource()));
    expand(*operation, apart ? long_copy : short_copy);
  }
}

}  // namespace ingot::compiler
