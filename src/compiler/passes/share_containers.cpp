// Mends the operations of containers that would go wrong on one which threads share with each other
// or with the host. Needs: nothing inlined.

#include <llvm/Demangle/Demangle.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/containers.hpp"
#include "compiler/ir.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/primitives.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// The bits of a `std::vector<bool>` share words, so threads that set their own would lose others'.
void update_bits_atomically(Function& function) {
  for (StoreInst* store : all_of_kind<StoreInst>(function)) {
    auto* step = dyn_cast<BinaryOperator>(store->getValueOperand());
    if (step == nullptr || !step->isBitwiseLogicOp()) continue;
    const auto* old = dyn_cast<LoadInst>(step->getOperand(0));
    if (old == nullptr || old->getPointerOperand() != store->getPointerOperand()) continue;
    auto operation = AtomicRMWInst::Xor;
    if (step->getOpcode() == Instruction::Or) operation = AtomicRMWInst::Or;
    if (step->getOpcode() == Instruction::And) operation = AtomicRMWInst::And;
    IRBuilder<>(store).CreateAtomicRMW(operation, store->getPointerOperand(), step->getOperand(1),
                                       store->getAlign(), AtomicOrdering::Monotonic);
    store->eraseFromParent();
  }
}

/// Eigen moves a matrix by swapping pointers, which would take a borrowed one's memory from the
/// host. Where the extents are equal, this copies the elements instead. `storage` is
/// "Scalar, -1, rows, columns, options", and the object is a pointer and each extent that is -1.
void move_by_copying(Function& function, StringRef storage) {
  SmallVector<StringRef> arguments;
  storage.split(arguments, ", ");
  const std::int64_t scalar = eigen_scalar_bytes(arguments.front());
  if (scalar == 0 || arguments.size() != 5 || arguments[1] != "-1") return;
  Instruction* start = &*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  IRBuilder<> builder(start);
  builder.SetCurrentDebugLocation(function.back().getTerminator()->getDebugLoc());
  const auto word = [&](unsigned object, unsigned index, Type* type) {
    return builder.CreateLoad(type,
                              builder.CreateConstGEP1_32(type, function.getArg(object), index));
  };
  Value* bytes = builder.getInt64(scalar);
  Value* equal = builder.getTrue();
  unsigned place = 1;
  for (const StringRef text : ArrayRef(arguments).slice(2, 2)) {
    std::uint64_t fixed = 0;
    const bool dynamic = text.getAsInteger(10, fixed);
    Value* extent = dynamic ? word(0, place, builder.getInt64Ty())
                            : static_cast<Value*>(builder.getInt64(fixed));
    if (dynamic)
      equal = builder.CreateAnd(
          equal, builder.CreateICmpEQ(extent, word(1, place++, builder.getInt64Ty())));
    bytes = builder.CreateMul(bytes, extent);
  }
  const DebugLoc location = builder.getCurrentDebugLocation();
  Instruction* end = SplitBlockAndInsertIfThen(equal, start, true);
  builder.SetInsertPoint(end);
  builder.SetCurrentDebugLocation(location);
  builder.CreateMemMove(word(0, 0, builder.getPtrTy()), Align(4), word(1, 0, builder.getPtrTy()),
                        Align(4), bytes);
  builder.CreateRet(function.getArg(0));
  end->eraseFromParent();
}

/// The host's `std::shared_ptr`s outlive the launch, so a kernel's copies of them need not count. A
/// thread that failed would never count its copy off again.
void count_only_in_heap(Function& function) {
  Instruction* start = &*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  IRBuilder<> builder(start);
  Value* own = emit_call(
      builder, primitive::in_heap, builder.getInt1Ty(),
      {builder.CreatePtrToInt(function.getArg(0), builder.getInt64Ty()), builder.getInt64(0)});
  Instruction* end = SplitBlockAndInsertIfElse(own, start, true);
  IRBuilder<>(end).CreateRetVoid();
  end->eraseFromParent();
}

}  // namespace

void share_containers(Function& function) {
  const StringRef symbol = function.getName().split('.').first;
  if (symbol.starts_with("_ZNSt14_Bit_reference") || symbol.starts_with("_ZNKSt14_Bit_reference"))
    update_bits_atomically(function);
  if (symbol.starts_with("_ZNSt16_Sp_counted_baseI") &&
      (symbol.ends_with("15_M_add_ref_copyEv") || symbol.ends_with("10_M_releaseEv"))) {
    count_only_in_heap(function);
  }
  if (!symbol.starts_with("_ZN5Eigen12DenseStorageI") || !symbol.contains("EaSEO")) return;
  const std::string name = demangle(symbol);
  move_by_copying(function, StringRef(name).split(">::operator=").first.split('<').second);
}

}  // namespace ingot::compiler
