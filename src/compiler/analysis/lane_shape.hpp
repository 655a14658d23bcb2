#pragma once

#include <llvm/IR/Instructions.h>

#include <cstdint>
#include <optional>

#include "abi/facts.hpp"

namespace ingot::compiler {

/// How threads map to the lanes of a vector or SIMD-group.
struct LaneModel {
  unsigned width = 32;
  bool rows = false;           ///< The lanes are neighbours along x, from a multiple of `width`.
  bool aligned_index = false;  ///< Their indices in the group start at a multiple of `width`.
  bool long_rows = false;      ///< Few vectors straddle a place where a test of position changes.

  /// SIMD-groups, which take threads in index order.
  static LaneModel of_simd_groups(const abi::Facts& facts);
};

/// How a value differs from lane to lane. An affine value is `base + lane * stride` in the lanes
/// that are active, in its own type's arithmetic.
struct LaneShape {
  enum class Kind : std::uint8_t { unset, affine, varying };
  Kind kind = Kind::unset;
  std::int64_t stride = 0;
  unsigned alignment = 0;  ///< Low bits of `base` that are zero.
  /// Affine only if nothing wrapped or was clamped on the way, which a test at run time must show.
  bool guarded = false;

  static LaneShape uniform() { return {.kind = Kind::affine}; }
  static LaneShape varying() { return {.kind = Kind::varying}; }

  [[nodiscard]] bool is_affine() const { return kind == Kind::affine; }
  [[nodiscard]] bool is_uniform() const { return is_affine() && stride == 0 && !guarded; }
  /// The shape of a value that may be either.
  [[nodiscard]] LaneShape merged(const LaneShape& other) const;
  friend bool operator==(const LaneShape&, const LaneShape&) = default;
};

struct ShapeRule {
  LaneShape shape;
  /// The operation bends or wraps somewhere, so its own guard must show that no lane is past there.
  bool needs_guard = false;
};

/// The shape of an instruction other than a phi, given those of its operands.
ShapeRule shape_rule(const llvm::Instruction& instruction, const LaneModel& model,
                     llvm::function_ref<LaneShape(const llvm::Value*)> shape_of);

/// A select, or the extension of a truth value.
struct Selection {
  llvm::Value* condition;
  llvm::Value* if_true;
  llvm::Value* if_false;
};
std::optional<Selection> selection_of(const llvm::Instruction& instruction);

/// Marks a private array whose lanes' elements are interleaved, so that one address serves them
/// all.
inline constexpr const char* interleaved_metadata = "ingot.interleaved";

/// The distance between two lanes' copies of a private variable.
std::uint64_t lane_bytes(const llvm::AllocaInst& variable);

}  // namespace ingot::compiler
