#pragma once

// Finds what must hold before a nest of loops for a comparison inside it to hold on every trip.
//
// A kernel's integers wrap round. So the least and greatest value of an expression are worked out
// as whole numbers, in 64 bits that cannot overflow, and the expression is only known to equal such
// a number modulo its own width. Where both ends fit that width, it is that number.

#include <llvm/ADT/DenseMap.h>

#include <deque>

#include "compiler/analysis/checks.hpp"

namespace ingot::compiler {

class LoopRanges {
 public:
  /// That `less` is at most `more`. Both are 64 bits wide and signed, and known before the nest.
  struct Need {
    const llvm::SCEV* less;
    const llvm::SCEV* more;
  };
  using Needs = llvm::SmallVector<Need>;
  /// A condition, and the value that it has.
  using Condition = std::pair<llvm::Value*, bool>;
  using Conditions = llvm::SmallVector<Condition, 2>;

  struct Proof {
    /// Unless these hold, the check is never reached. They are known before the nest.
    Conditions guards;
    /// If these hold as well as `needs`, it passes.
    Conditions conditions;
    Needs needs;
    /// The integers that it then keeps from wrapping, each with its value in 64 bits.
    llvm::SmallVector<std::pair<llvm::Value*, const llvm::SCEV*>> indices;
  };

  /// Needs: `nest` normalised.
  LoopRanges(Evolution& evolution, const llvm::Loop& nest)
      : evolution_(evolution), scalars_(evolution.scalars), nest_(nest) {}

  /// Nothing if there is no proof, or only one that a correct kernel would often not meet.
  std::optional<Proof> prove(const Check& check);

 private:
  struct Range {
    const llvm::SCEV* value;
    const llvm::SCEV* low;
    const llvm::SCEV* high;
    double size;  ///< No less than the magnitude of either end.
  };
  /// Either end may be null.
  struct Window {
    const llvm::SCEV* low = nullptr;
    const llvm::SCEV* high = nullptr;
  };
  /// The trips of a loop, counted from 0, on which a block may run.
  struct Trips {
    const llvm::SCEV* first;
    const llvm::SCEV* last;
    double size;
    Needs needs;
  };
  /// What the branches on the way from the nest's header to a block say.
  struct Place {
    Conditions guards;
    llvm::SmallDenseMap<const llvm::Loop*, Trips, 2> trips;
    unsigned branches = 0;
  };
  /// A comparison that keeps `subject` in a window, which is the same throughout the nest.
  struct Limit {
    llvm::Value* subject;
    const llvm::SCEV* expression;
    Window window;
  };
  struct Counter;

  const llvm::SCEV* number(std::int64_t value);
  const llvm::SCEV* plus(const llvm::SCEV* value, std::int64_t constant);
  [[nodiscard]] bool is_fixed(const llvm::SCEV* value) const;
  Range fixed(const llvm::SCEV* value, double most, Needs& needs);
  std::optional<Range> range_of(const llvm::SCEV* value, const Place& place, Needs& needs);
  std::optional<Range> combine(const llvm::SCEV* value, const Place& place, Needs& needs);
  std::optional<Range> multiply(const llvm::SCEV* value, const Place& place, Needs& needs);
  std::optional<Range> follow(const llvm::SCEV* value, const Place& place, Needs& needs);
  Range scale(const Range& range, const Range& factor);
  std::optional<Range> within(const llvm::SCEV* value, Window window, const Place& place,
                              Needs& needs);
  std::optional<Limit> limit_of(Condition condition, const llvm::BasicBlock& block, Needs& needs);
  std::optional<Counter> counter_of(Condition condition, const llvm::BasicBlock& block);
  const llvm::SCEV* trips_to(const Counter& counter, const llvm::SCEV* edge);
  void keep_from_wrapping(const Counter& counter, Trips& trips);
  std::optional<Trips> count(const llvm::Loop& loop, llvm::BasicBlock& exiting);
  std::optional<Trips> trips_of(const llvm::Loop& loop, const Place& place);
  bool narrow(Place& place, Condition condition, const llvm::BasicBlock& block);
  const Place* place_of(llvm::BasicBlock& block);

  Evolution& evolution_;
  llvm::ScalarEvolution& scalars_;
  const llvm::Loop& nest_;
  std::deque<Place> storage_;
  llvm::DenseMap<const llvm::BasicBlock*, const Place*> places_;
  llvm::DenseMap<const llvm::Loop*, std::optional<Trips>> counts_;
};

}  // namespace ingot::compiler
