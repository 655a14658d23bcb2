#pragma once

// The CPU's passes, one to a file. generate.cpp gives their order.

#include <llvm/IR/Function.h>

#include "compiler/analysis/lane_shape.hpp"
#include "compiler/optimize.hpp"

namespace ingot::compiler {

/// Brings the function into the form that `vectorize` needs, with private arrays interleaved.
void prepare_for_lanes(llvm::Function& function, const LaneModel& model, const abi::Facts& facts);

struct Vectorized {
  llvm::Function& function;
  unsigned distant_accesses;  ///< Gathers and scatters.
  bool has_fast_form;         ///< For full vectors, with no mask.
  bool lanes_lose = false;    ///< By the estimate, so that it runs a thread at a time.
};

/// A new function that runs `model.width` threads at once. Throws `CannotVectorize`.
Vectorized vectorize(llvm::Function& scalar, const LaneModel& model);

/// Does what mem2reg does, in time that grows no faster than the function.
void promote_variables(llvm::Function& function);

/// Records each failure by a call that stays a call.
void call_on_failure(llvm::Function& function);

/// Runs InstCombine. Once code is vectorised, that pass is safe only through this function.
void combine_instructions(llvm::Module& module, llvm::TargetMachine* machine = nullptr);

/// Tells LLVM how wide to vectorise the loops that read only bytes or half words.
void mark_narrow_loops(llvm::Function& function);

/// Reorders nested minima and maxima, so that a loop waits less for what it carries.
void shorten_chains(llvm::Function& function);

/// Replaces calls of some of glibc's vector functions by arithmetic, which needs FMA instructions.
void inline_vector_maths(llvm::Function& function);

/// Works round a fault in the selection of instructions. No pass may follow it.
void fence_wide_products(llvm::Function& function);

struct Frame {
  bool suspends;
  std::uint64_t bytes;
};

/// Makes the function return at each call in `points` and go on from there when it is called again.
/// Moves what must outlast that, and large variables, off the stack into `ingot_frame()`.
Frame make_resumable(llvm::Function& function, llvm::ArrayRef<llvm::CallInst*> points);

/// Computes with `float` what the function computes with LLVM's `bfloat`, which Metal code has.
void widen_bfloat(llvm::Function& function);

}  // namespace ingot::compiler
