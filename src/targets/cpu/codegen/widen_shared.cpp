// Chooses what a long kernel calls instead of having it in line. The deepest loops keep theirs for
// as long as they are few.

#include "compiler/ir.hpp"
#include "compiler/primitives.hpp"
#include "targets/cpu/codegen/host.hpp"
#include "targets/cpu/codegen/lane_constants.hpp"
#include "targets/cpu/codegen/widener.hpp"

namespace ingot::compiler {
namespace {

using namespace llvm;

/// Accesses and checks with their rare paths in line.
constexpr unsigned most_with_rare_paths = 48;
/// Lanes of gathers and scatters in line. A call makes one about a fifth slower.
constexpr unsigned most_distant_lanes = 2048;
/// Accesses and checks with any path in line. A call takes longer than such a path.
constexpr unsigned most_in_line = 600;

/// What an instruction counts for against each of those limits.
struct Weight {
  unsigned rare = 0;
  unsigned distant = 0;
  unsigned usual = 0;
};

Weight weight_of(const Instruction& instruction, const LanePlan& plan) {
  const unsigned width = plan.model().width;
  if (instruction.isTerminator()) {
    return plan.diverges(instruction.getParent()) ? Weight{1, 0, 1} : Weight{};
  }
  if (!instruction.mayReadOrWriteMemory() || plan.shape(&instruction).is_uniform()) return {};
  if (callee_name(instruction) == primitive::simd_shuffle) {
    const Value& source = *cast<CallInst>(instruction).getArgOperand(2);
    return constant_by_lane(source) == nullptr ? Weight{0, width, 1} : Weight{};
  }
  const Value* pointer = getLoadStorePointerOperand(&instruction);
  if (pointer == nullptr) return {1, 0, 1};
  const LaneShape shape = plan.shape(pointer);
  const auto size = static_cast<std::int64_t>(
      instruction.getDataLayout().getTypeStoreSize(getLoadStoreType(&instruction)));
  if (!shape.is_affine()) return {1, width, 1};
  if (std::abs(shape.stride) > 8 * size) {
    // A long row of these outside loops, as for a struct's fields, is slow to schedule.
    return {1, plan.loops().getLoopDepth(instruction.getParent()) == 0 ? 3 * width : width, 1};
  }
  // Without mask registers, LLVM masks narrow elements by a branch for each.
  return {size < 4 && !cpu::host().has_masks ? 1 + (width / 8) : 1, 0, 1};
}

}  // namespace

void Widener::plan_sharing() {
  SmallVector<const BasicBlock*> blocks(plan_.order().begin(), plan_.order().end());
  const auto depth_of = [&](const BasicBlock* block) { return plan_.loops().getLoopDepth(block); };
  sort(blocks, [&](const auto* a, const auto* b) { return depth_of(a) > depth_of(b); });
  Weight total;
  for (const BasicBlock* block : blocks) {
    for (const Instruction& instruction : *block) {
      const Weight weight = weight_of(instruction, plan_);
      total = {total.rare + weight.rare, total.distant + weight.distant,
               total.usual + weight.usual};
    }
    const auto share_if = [&](bool many, unsigned& from) {
      if (many) from = std::max(from, depth_of(block) + 1);
    };
    share_if(total.rare > most_with_rare_paths, in_line_from_.rare);
    share_if(total.distant > most_distant_lanes, in_line_from_.distant);
    share_if(total.usual > most_in_line, in_line_from_.usual);
  }
}

bool Widener::shares(const Instruction& source, Path path) const {
  const unsigned depth = plan_.loops().getLoopDepth(source.getParent());
  return depth < (path == Path::rare ? in_line_from_.rare : in_line_from_.usual) ||
         (depth < in_line_from_.distant && weight_of(source, plan_).distant > 0);
}

Value* Widener::share(const Instruction& source, Path path, function_ref<Value*()> emit) {
  return shares(source, path) ? shared_.add(builder_, emit) : emit();
}

void Widener::emit_exit(const BasicBlock& from, BasicBlock& exit, Value* lanes) {
  for (const PHINode& phi : exit.phis()) {
    Value* value = phi.getIncomingValueForBlock(&from);
    const LaneShape shape = plan_.shape(&phi);
    define(&phi, {.base = shape.is_affine() ? base_of(value) : nullptr,
                  .guard = shape.guarded ? guard_of(value) : nullptr,
                  .vector = !shape.is_affine() || shape.guarded ? recompute(value) : nullptr});
  }
  set_mask(lanes);
  for (Instruction& instruction : make_range(exit.getFirstNonPHIIt(), std::prev(exit.end()))) {
    emit(instruction);
  }
}

}  // namespace ingot::compiler
