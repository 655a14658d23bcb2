#pragma once

#include <concepts>
#include <functional>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "fuzz/model.hpp"

namespace fuzz {

/// Where in the kernel a piece goes, and so what it may do without a race or a stray barrier.
struct Context {
  /// Which conditions may lead to `break` or `continue`.
  enum class Jumps : u8 { none, uniform, any };

  bool uniform = true;   ///< All live threads get here together, so barriers may stand here.
  bool reading = false;  ///< Between barriers with no writes to threadgroup memory.
  Jumps jumps = Jumps::none;
  unsigned loops = 0;
  unsigned depth = 0;
};

/// What one kernel uses. Leaving features out lets the others meet more often.
struct Features {
  bool barriers;
  bool collectives;
  bool atomics;
  bool returns;
  bool private_array;

  /// Whether threads may call `abort`. What a SIMD-group function gives after that is open.
  [[nodiscard]] bool failures() const { return returns && !collectives; }
};

template <class... Parts>
std::string join(const Parts&... parts) {
  std::string text;
  const auto append = [&]<class Part>(const Part& part) {
    if constexpr (std::integral<Part>) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  };
  (append(parts), ...);
  return text;
}

/// A statement that each thread runs on its own.
Statement each_thread(std::string text, std::function<void(Thread&)> action);
Statement sequence(std::vector<Statement> statements);

/// Draws the pieces of one kernel. No call draws twice among its arguments, since C++ leaves their
/// order open.
class Builder {
 public:
  explicit Builder(u64 seed);
  Program program();

 private:
  u32 below(u32 limit) { return mix(state_++) % limit; }
  bool one_in(u32 odds) { return below(odds) == 0; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(static_cast<u32>(choices.size()))];
  }

  // expressions.cpp. With `uniform`, the value is the same throughout a group.
  Type any_type();
  Expression constant();
  Expression position();
  Expression uniform_leaf(const Context& context);
  Expression affine(const Context& context, Type type);
  Expression input(const Context& context);
  Expression leaf(const Context& context);
  Expression operation(const Context& context, unsigned depth, bool uniform);
  Expression expression(const Context& context, unsigned depth = 2, bool uniform = false);
  Expression condition(const Context& context, bool uniform = false);
  [[nodiscard]] Expression variable(unsigned number) const;
  unsigned any_variable() { return below(static_cast<u32>(variables_.size())); }

  // memory.cpp
  Statement assignment(const Context& context);
  Statement store(const Context& context);
  Statement atomic_update(const Context& context);
  Statement simdgroup_exchange();

  // collectives.cpp
  Statement collective(const Context& context);

  // control.cpp
  Statement block(Context context);
  Statement branch(Context context);
  Statement loop(Context context);
  Statement jump(const Context& context, Flow flow);
  Statement reading_phase(Context context);
  Statement statement(const Context& context);

  // program.cpp
  Statement prologue();
  [[nodiscard]] Statement epilogue() const;

  u64 state_;
  Geometry geometry_{};
  Features features_{};
  std::vector<Type> variables_;
  bool has_collective_ = false;
  int budget_ = 0;  ///< Statements left to make.
};

}  // namespace fuzz
