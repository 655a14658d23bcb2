#pragma once

// Runs one body as a kernel and as a host loop whose subscripts throw, over many sizes and bounds.
// Both must leave the same memory, around the views too, and the kernel must report a thread that
// the host saw fail, with that thread's index and extent.

#include <array>
#include <climits>
#include <map>
#include <random>
#include <vector>

#include "support/expect.hpp"

namespace ingot::test {

struct Miss {
  Index index;
  Index extent;
  friend bool operator==(const Miss&, const Miss&) = default;
};

template <int N>
struct HostView {
  int* data;
  Shape<N> extents;
  Shape<N> strides;

  template <class... Indices>
  int& operator()(Indices... indices) const {
    Index offset = 0;
    std::size_t d = 0;
    for (const Index index : {static_cast<Index>(indices)...}) {
      if (index < 0 || index >= extents[d]) throw Miss{index, extents[d]};
      offset += index * strides[d++];
    }
    return data[offset];
  }
  int& operator[](auto index) const { return (*this)(index); }
};

/// What a loop is made from. Each thread has its own.
struct Bounds {
  int first;
  int last;
  int step;
  int shift;
};

/// `at` holds indices into `b`. Thread `t` writes only row `t` of `out`.
template <class Line, class Grid>
struct Views {
  Line a;
  Line b;
  Line at;
  Grid grid;
  Grid out;
};

/// Sums and products that wrap round on the host too.
inline int add(int x, int y) {
  return static_cast<int>(static_cast<unsigned>(x) + static_cast<unsigned>(y));
}
inline int times(int x, int y) {
  return static_cast<int>(static_cast<unsigned>(x) * static_cast<unsigned>(y));
}

struct Sweep {
  Index threads = 40;
  Index stride = 1;    ///< Of every line, and along the rows of the grid.
  bool wraps = false;  ///< Counters start near the ends of `int`, and `shift` brings them back.
  int rounds = 120;
};

class Trial {
 public:
  Trial(const Sweep& sweep, int round) : sweep_(sweep), random_(round), round_(round) {
    // No two extents are equal, so that they tell the subscripts apart, and variants are few.
    for (const int i : {0, 1, 2, 3, 4, 5}) extents_[i] = 100 + (pick(0, 3) * 8) + i;
    if (round % 3 == 0 && !is_large()) extents_[round / 3 % 6] = round % 5 == 0 ? 0 : pick(1, 30);
    inputs_.resize(4 * room);
    for (int& value : inputs_) value = pick(0, 99);
    if (round % 4 == 1 && !is_large())
      inputs_[start(2) + (pick(0, 20) * sweep.stride)] = pick(0, 1) ? -1 : 500;
    for (Index t = 0; t < std::min<Index>(sweep.threads, kinds); ++t) bounds_.push_back(choose(t));
  }

  /// Returns whether a thread failed.
  template <class Body>
  bool run(Body body) {
    const Index threads = sweep_.threads;
    const Index columns = is_large() ? 3 : extents_[5];
    const Index pitch = columns + 2;
    std::vector<int> expected(static_cast<std::size_t>((threads + 2) * pitch), -7);
    const auto outputs = to_device(expected);
    const auto host = views<HostView<1>, HostView<2>>(inputs_.data(), expected.data(), columns);
    std::map<Index, Miss> misses;
    for (Index t = 0; t < threads; ++t) {
      try {
        body(host, t, bounds_[t % kinds]);
      } catch (const Miss& miss) {
        misses[t] = miss;
      }
    }

    const auto inputs = to_device(inputs_);
    const auto bounds = to_device(bounds_);
    const auto own = views<View<int>, View<int, 2>>(inputs.data(), outputs.data(), columns);
    try {
      parallel_for({.options = {.debug_level = 2}}, threads,
                   [=](Index t) { body(own, t, bounds[t % kinds]); });
      synchronize();
      EXPECT_TRUE(misses.empty()) << "round " << round_;
    } catch (const KernelException& error) {
      const auto miss = misses.find(error.thread().value()[0]);
      EXPECT_TRUE(miss != misses.end() &&
                  (miss->second == Miss{error.index().value(), error.extent().value()}))
          << "round " << round_ << ": " << error.what();
    }
    EXPECT_TRUE(outputs.to_vector() == expected) << "round " << round_;
    return !misses.empty();
  }

 private:
  static constexpr Index kinds = 1000;
  static constexpr Index room = 1024;

  [[nodiscard]] bool is_large() const { return sweep_.threads > kinds; }
  int pick(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }

  /// In some rounds, one thread starts or ends at the edge of a view.
  Bounds choose(Index t) {
    Bounds bounds{
        .first = pick(2, 9), .last = pick(0, 24), .step = pick(1, 3), .shift = pick(0, 5)};
    if (t == round_ % 37 && round_ % 2 == 0 && !is_large()) {
      const int edge = static_cast<int>(extents_[pick(0, 5)]) + pick(-2, 2);
      const int kind = pick(0, 4);
      if (kind == 0) bounds.first = pick(-2, 1);
      if (kind == 1) bounds.last = edge;
      if (kind == 2) bounds.shift = edge - bounds.last;
      if (kind == 3) bounds.last = 140;
      if (kind == 4) bounds.shift = pick(-12, -1);
    }
    if (sweep_.wraps) {
      const int far = add(pick(0, 3) == 0 ? 0 : INT_MAX, pick(-26, 2));
      bounds = {add(bounds.first, far), add(bounds.last, far), bounds.step,
                add(bounds.shift, times(far, -1))};
    }
    if (is_large() && t == kinds - round_) bounds.shift = 200;
    return bounds;
  }

  [[nodiscard]] static Index start(Index part) { return (part * room) + (room / 2); }

  template <class Line, class Grid>
  // NOLINTNEXTLINE(readability-non-const-parameter): the views write through them.
  Views<Line, Grid> views(int* inputs, int* outputs, Index columns) const {
    const auto line = [&](Index i) {
      return Line{inputs + start(i), Shape<1>{extents_[i]}, Shape<1>{sweep_.stride}};
    };
    return {
        line(0), line(1), line(2),
        Grid{inputs + (2 * room), Shape<2>{extents_[3], extents_[4]}, Shape<2>{5, sweep_.stride}},
        Grid{outputs + columns + 3, Shape<2>{sweep_.threads, columns}, Shape<2>{columns + 2, 1}}};
  }

  Sweep sweep_;
  std::mt19937 random_;
  int round_;
  std::array<Index, 6> extents_{};
  std::vector<int> inputs_;
  std::vector<Bounds> bounds_;
};

/// `body(views, t, bounds)` has to fail in some rounds and not in others.
template <class Body>
void expect_as_on_host(Body body, const Sweep& sweep = {}) {
  int failures = 0;
  for (int round = 0; round < sweep.rounds && !testing::Test::HasFailure(); ++round)
    failures += Trial(sweep, round).run(body) ? 1 : 0;
  EXPECT_GT(failures, 0);
  EXPECT_LT(failures, sweep.rounds);
}

}  // namespace ingot::test
