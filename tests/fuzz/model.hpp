#pragma once

// The generator makes each piece of a kernel twice: as C++ text, and as a function that runs it on
// a model of a group. The model uses nothing of Ingot. It runs one statement at a time on all the
// threads that reach it, which is one valid order for a kernel with no races.

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "fuzz/layout.hpp"

namespace fuzz {

struct Type {
  unsigned bits;
  bool is_signed;

  [[nodiscard]] std::string name() const { return (is_signed ? "i" : "u") + std::to_string(bits); }
  [[nodiscard]] std::string cast(const std::string& text) const {
    return name() + "(" + text + ")";
  }

  /// `value` converted to this type, then extended to 64 bits. The model keeps all values so.
  [[nodiscard]] u64 wrap(u64 value) const {
    const unsigned spare = 64 - bits;
    return is_signed ? static_cast<u64>(static_cast<i64>(value << spare) >> spare)
                     : (value << spare) >> spare;
  }
  [[nodiscard]] bool less(u64 a, u64 b) const {
    return is_signed ? static_cast<i64>(a) < static_cast<i64>(b) : a < b;
  }
};

inline constexpr Type word{32, false};
inline constexpr unsigned max_variables = 4;
inline constexpr unsigned max_loop_depth = 3;

struct Group {
  u32 index;
  u32 parameter;
  std::vector<u32>& out;
  std::vector<u32> shared;
  std::array<u32, tally_size> tally{};
};

enum class Flow : u8 { running, continued, broke, returned, failed };

struct Thread {
  Group* group;
  u32 index;  ///< In the group.
  u32 rank;   ///< In the grid.
  Flow flow = Flow::running;
  std::array<u64, max_variables> variables{};
  std::array<u64, max_loop_depth> counters{};
  std::array<u32, private_size> local{};
};

/// Running threads of one group, in index order.
using Threads = std::vector<Thread*>;

struct Expression {
  Type type;
  std::string text;
  std::function<u64(const Thread&)> value;
};

struct Statement {
  std::string text;
  std::function<void(const Threads&)> run;
};

struct Geometry {
  std::array<u32, 3> groups;
  std::array<u32, 3> threads;

  [[nodiscard]] u32 group_count() const { return groups[0] * groups[1] * groups[2]; }
  [[nodiscard]] u32 group_size() const { return threads[0] * threads[1] * threads[2]; }
  [[nodiscard]] u32 grid_size() const { return group_count() * group_size(); }
  [[nodiscard]] u32 region(u32 number) const { return counter_count + (number * grid_size()); }
};

struct Result {
  std::vector<u32> out;
  bool fails;  ///< Some thread does.
};

struct Program {
  Geometry geometry;
  u32 parameter;
  Statement body;

  /// The kernel's definition.
  [[nodiscard]] std::string source(const std::string& name) const;
  [[nodiscard]] Result expected() const;
};

/// The same program for a seed on every machine.
Program generate(u64 seed);

}  // namespace fuzz
