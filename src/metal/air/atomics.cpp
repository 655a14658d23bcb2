// "air.atomic.<memory>.<operation>" takes the address, the values and the orders. The scope and
// flags that follow differ between AIR versions, and the compiler finds the scope by itself.

#include <llvm/ADT/StringSwitch.h>

#include "metal/air/builtin.hpp"

namespace ingot::metal {
namespace {

using namespace llvm;

/// The order that argument `i` gives, as far as an access that reads or writes can have it.
AtomicOrdering order_of(const Builtin& builtin, unsigned i, bool reads, bool writes) {
  constexpr std::uint64_t acquire = 2;
  constexpr std::uint64_t release = 3;
  constexpr std::uint64_t sequential = 5;
  const auto* constant = dyn_cast<ConstantInt>(builtin.argument(i));
  const std::uint64_t order = constant == nullptr ? sequential : constant->getLimitedValue();
  if (order >= sequential) return AtomicOrdering::SequentiallyConsistent;
  const bool acquires = reads && order != 0 && order != release;
  const bool releases = writes && order > acquire;
  if (acquires) return releases ? AtomicOrdering::AcquireRelease : AtomicOrdering::Acquire;
  return releases ? AtomicOrdering::Release : AtomicOrdering::Monotonic;
}

AtomicRMWInst::BinOp update_of(const Builtin& builtin, bool floating) {
  const bool is_signed = builtin.has_word("s");
  const auto extreme = [&](auto real, auto integer, auto natural) {
    if (floating) return real;
    return is_signed ? integer : natural;
  };
  using enum AtomicRMWInst::BinOp;
  const auto update = StringSwitch<AtomicRMWInst::BinOp>(builtin.word(2))
                          .Case("xchg", Xchg)
                          .Case("add", floating ? FAdd : Add)
                          .Case("sub", floating ? FSub : Sub)
                          .Case("and", And)
                          .Case("or", Or)
                          .Case("xor", Xor)
                          .Case("min", extreme(FMin, Min, UMin))
                          .Case("max", extreme(FMax, Max, UMax))
                          .Default(BAD_BINOP);
  if (update == BAD_BINOP) throw UnknownBuiltin{};
  return update;
}

/// Returns the old value, and also stores it in place of the expected one.
Value* compare_and_exchange(Builtin& builtin) {
  Value* desired = builtin.argument(2);
  Type* bits = builtin.getIntNTy(desired->getType()->getScalarSizeInBits());
  Value* pair = builtin.CreateAtomicCmpXchg(
      builtin.argument(0), builtin.CreateLoad(bits, builtin.argument(1)),
      builtin.CreateBitCast(desired, bits), std::nullopt, order_of(builtin, 3, true, true),
      order_of(builtin, 4, true, false));
  Value* old = builtin.CreateBitCast(builtin.CreateExtractValue(pair, 0), desired->getType());
  builtin.CreateStore(old, builtin.argument(1));
  return old;
}

}  // namespace

Value* lower_atomic(Builtin& builtin) {
  if (builtin.word(1) == "fence") {
    return builtin.call_library("fence",
                                {builtin.argument(0), builtin.argument(1), builtin.argument(2)});
  }
  if (builtin.word(2) == "cmpxchg") return compare_and_exchange(builtin);
  Value* address = builtin.argument(0);
  if (builtin.word(2) == "load") {
    LoadInst* load = builtin.CreateLoad(builtin.type(), address);
    load->setAtomic(order_of(builtin, 1, true, false));
    return load;
  }
  Value* value = builtin.argument(1);
  if (builtin.word(2) == "store") {
    StoreInst* store = builtin.CreateStore(value, address);
    store->setAtomic(order_of(builtin, 2, false, true));
    return store;
  }
  return builtin.CreateAtomicRMW(update_of(builtin, value->getType()->isFloatingPointTy()), address,
                                 value, std::nullopt, order_of(builtin, 2, true, true));
}

}  // namespace ingot::metal
