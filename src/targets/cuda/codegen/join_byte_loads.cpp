// A GPU takes as long to load a byte as a word, and cannot load a word that is not aligned. So a
// run of bytes that nobody writes is cut out of the aligned words that hold it. Each of those has a
// byte of the run, and so lies in memory that exists.

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>

#include <map>

#include "compiler/analysis/checks.hpp"
#include "compiler/ir.hpp"
#include "targets/cuda/codegen/passes.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

constexpr std::int64_t word = 4;
constexpr std::int64_t least_bytes = 8;

/// By their distance from one address.
using Loads = std::map<std::int64_t, LoadInst*>;

/// The block and the kernel's constants have loads of their own, which need no address.
bool reads_a_byte_of_an_array(const LoadInst& load) {
  return load.isSimple() && load.getType()->isIntegerTy(8) &&
         load.hasMetadata(LLVMContext::MD_invariant_load) &&
         !isa<Argument, Constant, AllocaInst>(getUnderlyingObject(load.getPointerOperand(), 0));
}

/// `run` is of neighbouring bytes, and as long as some words.
void join(ArrayRef<LoadInst*> run) {
  const auto* top = min_element(run, [](auto* a, auto* b) { return a->comesBefore(b); });
  const auto bytes = static_cast<std::int64_t>(run.size());
  IRBuilder<> builder(*top);
  Value* first =
      builder.CreatePtrAdd((*top)->getPointerOperand(), builder.getInt64(run.begin() - top));
  Value* skew = builder.CreateAnd(builder.CreatePtrToInt(first, builder.getInt64Ty()), word - 1);
  Value* start = builder.CreatePtrAdd(first, builder.CreateNeg(skew));
  Value* shift = builder.CreateShl(builder.CreateTrunc(skew, builder.getInt32Ty()), 3);
  const auto load = [&](Value* offset) {
    LoadInst* whole = builder.CreateAlignedLoad(builder.getInt32Ty(),
                                                builder.CreatePtrAdd(start, offset), Align(word));
    whole->copyMetadata(**top, {LLVMContext::MD_invariant_load});
    return whole;
  };
  Value* low = load(builder.getInt64(0));
  for (std::int64_t at = 0; at < bytes; at += word) {
    Value* next = builder.getInt64(at + word);
    if (at + word == bytes)
      next = builder.CreateSelect(builder.CreateIsNull(skew), builder.getInt64(at), next);
    Value* high = load(next);
    Value* four =
        builder.CreateIntrinsic(Intrinsic::fshr, builder.getInt32Ty(), {high, low, shift});
    for (std::int64_t i = 0; i < word; ++i) {
      run[at + i]->replaceAllUsesWith(
          builder.CreateTrunc(builder.CreateLShr(four, 8 * i), builder.getInt8Ty()));
    }
    low = high;
  }
  for (LoadInst* byte : run) byte->eraseFromParent();
}

void list_runs(const Loads& loads, std::vector<SmallVector<LoadInst*>>& runs) {
  for (auto next = loads.begin(); next != loads.end();) {
    SmallVector<LoadInst*> run;
    for (std::int64_t at = next->first; next != loads.end() && next->first == at; ++at, ++next)
      run.push_back(next->second);
    run.truncate(alignDown(run.size(), word));
    // LLVM joins those that it knows to be aligned.
    if (run.size() >= least_bytes && run.front()->getAlign() < word) runs.push_back(run);
  }
}

}  // namespace

void join_byte_loads(Function& function) {
  std::optional<Evolution> evolution;
  std::vector<SmallVector<LoadInst*>> runs;
  for (BasicBlock& block : function) {
    SmallVector<LoadInst*> bytes;
    for (Instruction& instruction : block) {
      if (!isGuaranteedToTransferExecutionToSuccessor(&instruction)) break;
      auto* load = dyn_cast<LoadInst>(&instruction);
      if (load != nullptr && reads_a_byte_of_an_array(*load)) bytes.push_back(load);
    }
    if (bytes.size() < least_bytes) continue;
    ScalarEvolution& scalars = (evolution ? *evolution : evolution.emplace(function)).scalars;
    MapVector<const SCEV*, Loads> by_base;
    for (LoadInst* load : bytes) {
      const auto [base, offset] =
          split_constant(scalars, scalars.getSCEV(load->getPointerOperand()));
      by_base[base].emplace(offset, load);
    }
    for (const Loads& loads : make_second_range(by_base)) list_runs(loads, runs);
  }
  evolution.reset();
  for_each(runs, join);
}

}  // namespace ingot::compiler
