#pragma once

#include <llvm/IR/IRBuilder.h>

#include <string>

#include "compiler/analysis/lane_plan.hpp"
#include "targets/cpu/codegen/shared_code.hpp"

namespace ingot::compiler {

/// Thrown for an instruction that has no vector form. The kernel then runs a thread at a time.
struct CannotVectorize {
  std::string reason;
  bool by_estimate = false;  ///< It has one, which would be slower.
};

/// Of a struct or an array.
unsigned member_count(const llvm::Type* type);

/// Whether a vector of `type` lies in memory as an array of it does.
bool packs_into_vectors(llvm::Type* type);

/// Whether the processor's own gather or scatter serves this access, if its lanes lie far apart.
bool is_one_gather(const llvm::Instruction& access);

/// Whether each lane's address must be taken out of a vector, and cannot be computed from scalars.
bool needs_elements(const llvm::Value& pointer, const LanePlan& plan);

/// Writes the vector form of one thread's instructions, under a mask of active lanes. A uniform
/// value stays a scalar. An affine one is kept as its base, so that neighbouring addresses become
/// one load.
class Widener {
 public:
  /// The forms of one value, as far as its shape has them.
  struct Forms {
    llvm::Value* base = nullptr;
    llvm::Value* guard = nullptr;  ///< Whether `base` and the stride describe the value.
    llvm::Value* vector = nullptr;
  };

  Widener(const LanePlan& plan, llvm::IRBuilder<>& builder)
      : plan_(plan), builder_(builder), width_(plan.model().width) {
    plan_sharing();
  }

  /// An integer with one bit per lane. It is never 0.
  void set_mask(llvm::Value* mask) { mask_ = mask; }
  void define(const llvm::Value* value, const Forms& forms) { forms_[value] = forms; }
  [[nodiscard]] Forms forms_of(const llvm::Value* value) const { return forms_.lookup(value); }
  void emit(llvm::Instruction& instruction);

  [[nodiscard]] llvm::Type* wide(llvm::Type* type) const;
  llvm::Value* base_of(llvm::Value* value);
  llvm::Value* guard_of(llvm::Value* value);
  llvm::Value* vector_of(llvm::Value* value);
  /// Computes the vector afresh, here, so that a rare path keeps nothing alive on the common one.
  llvm::Value* recompute(llvm::Value* value);

  /// A cheap scalar test that, if it holds, shows `condition` to be `expected` in every lane; or
  /// null.
  llvm::Value* in_all_lanes(llvm::Value* condition, bool expected);
  llvm::Value* to_bits(llvm::Value* booleans);
  llvm::Value* blend(llvm::Value* mask, llvm::Value* chosen, llvm::Value* other);

  /// Emits `usual() or rare()`, by a branch on `condition`. Either may return null for no value.
  llvm::Value* choose(llvm::Value* condition, llvm::function_ref<llvm::Value*()> usual,
                      llvm::function_ref<llvm::Value*()> rare);
  llvm::BasicBlock* new_block();

  enum class Path : std::uint8_t { rare, usual };
  /// Runs `emit` for a path of `source`. In a long kernel its code may become a call, so it must
  /// not branch to any block but its own, and only its result may be used afterwards.
  llvm::Value* share(const llvm::Instruction& source, Path path,
                     llvm::function_ref<llvm::Value*()> emit);
  /// Makes those calls.
  void finish_sharing() { shared_.finish(); }
  /// The instructions of a block with no successor, for `lanes`, which come from `from`.
  void emit_exit(const llvm::BasicBlock& from, llvm::BasicBlock& exit, llvm::Value* lanes);

  /// How many gathers and scatters it has written.
  [[nodiscard]] unsigned distant_accesses() const { return distant_accesses_; }

 private:
  // widen_values.cpp
  llvm::Value* splat(llvm::Value* scalar);
  llvm::Value* to_booleans(llvm::Value* mask);
  llvm::Value* to_access_mask(llvm::Value* mask);

  // widen_affine.cpp
  llvm::Value* emit_scalar(llvm::Instruction& instruction);
  void emit_affine(llvm::Instruction& instruction);
  void emit_selection(llvm::Instruction& instruction, const Selection& selection);
  llvm::Value* settled(llvm::Value* test);
  llvm::Value* has_headroom(llvm::Instruction& instruction);
  llvm::Value* compare_all_lanes(const llvm::ICmpInst& compare, bool expected);
  llvm::Value* last_lane(llvm::Value* value);
  llvm::Value* does_not_wrap(llvm::Value* value, bool is_signed);

  // widen_operations.cpp
  llvm::Value* emit_vector(llvm::Instruction& instruction);
  llvm::Value* emit_element_access(llvm::Instruction& instruction);

  // widen_lanes.cpp
  llvm::Value* lane_of(llvm::Value* vector, llvm::Value* lane);
  llvm::Value* with_lane(llvm::Value* vector, llvm::Value* lane, llvm::Value* scalar);
  llvm::Value* value_in_lane(llvm::Value* value, llvm::Value* lane);
  llvm::Value* emit_per_lane(llvm::Instruction& instruction);
  llvm::Value* loop_over_lanes(llvm::Instruction& instruction);

  // widen_shared.cpp
  void plan_sharing();
  [[nodiscard]] bool shares(const llvm::Instruction& source, Path path) const;

  // widen_memory.cpp
  llvm::Value* emit_load(llvm::LoadInst& load);
  void emit_store(llvm::StoreInst& store);
  void store_fields(llvm::ArrayRef<llvm::StoreInst*> fields);
  llvm::Value* load_spaced(llvm::Instruction& load, unsigned step, llvm::Align alignment);
  llvm::Value* access_run(llvm::Instruction& access, std::int64_t step, llvm::Value* stored);

  // widen_gathers.cpp
  llvm::Value* address_in_lane(llvm::Value* value, unsigned lane, int depth = 0);
  llvm::Value* access_apart(llvm::Instruction& access);

  // widen_calls.cpp
  llvm::Value* emit_call_vector(llvm::CallInst& call);
  bool emit_primitive(llvm::CallInst& call);
  llvm::Value* emit_shuffle(llvm::CallInst& call);

  const LanePlan& plan_;
  llvm::IRBuilder<>& builder_;
  unsigned width_;
  unsigned distant_accesses_ = 0;
  llvm::Value* mask_ = nullptr;
  llvm::DenseMap<const llvm::Value*, Forms> forms_;
  /// While `recompute` runs, the vectors that it has made.
  llvm::DenseMap<const llvm::Value*, llvm::Value*> fresh_;
  SharedCode shared_;
  /// The least depth of loop at which each kind of path is not shared.
  struct {
    unsigned rare = 0;
    unsigned distant = 0;
    unsigned usual = 0;
  } in_line_from_;
};

}  // namespace ingot::compiler
